"""This module wraps spaCy's English model: its entity recogniser, its dictionary and its stop words."""

import sys
from collections.abc import Sequence
from functools import cache, lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from dealgraph.errors import MissingDataError
from dealgraph.ingest.text.spans import Judgement, Passage

if TYPE_CHECKING:
    from spacy.language import Language
    from spacy.lookups import Lookups
    from spacy.tokens import Doc

MODEL = "en_core_web_sm"
INSTALL_HINT = f"Install it with `{sys.executable} -m spacy download {MODEL}`."
# Each pair is an inflected ending and the ending of its lemma.
_INFLECTIONS = (("s", ""), ("es", ""), ("ies", "y"), ("ed", ""), ("ed", "e"), ("ing", ""), ("ing", "e"))
# The recogniser gives labels and no chances, so these log odds of an organisation stand for them. It often takes a
# new name for a person's or a place's, so those labels count for less than the others.
_LABEL_LOG_ODDS = {"ORG": 2.5, "": -1.5, "PERSON": -2.5, "GPE": -2.0, "PRODUCT": -2.0}
_OTHER_LABEL_LOG_ODDS = -5.0
# These finite verbs have no ending to show it: the modal ones, and those whose past is the same as their present.
_UNINFLECTED_VERBS = (
    "will",
    "would",
    "can",
    "could",
    "may",
    "might",
    "should",
    "must",
    "cut",
    "set",
    "put",
    "hit",
    "beat",
)


def is_installed() -> bool:
    """Return whether the model is installed, without loading it."""
    return find_spec(MODEL) is not None


def require() -> None:
    """Raise an error that says how to install the model, if it is missing."""
    if not is_installed():
        raise MissingDataError(f"Finding companies in news needs spaCy's model {MODEL}. {INSTALL_HINT}")


@cache
def recogniser() -> "Language":
    """Load the model with only its entity recogniser."""
    require()
    import spacy  # Quick commands import this module for `is_installed`, and must not load spaCy.

    return spacy.load(MODEL, exclude=["tok2vec", "tagger", "parser", "senter", "attribute_ruler", "lemmatizer"])


def stop_words() -> set[str]:
    return recogniser().Defaults.stop_words


@cache
def _lemma_tables() -> "Lookups":
    """Return the lemmatiser's word lists, which are WordNet's. They have famous people and places too."""
    from spacy.lookups import Lookups  # Quick commands must not load spaCy.

    return Lookups().from_disk(Path(str(recogniser().path)) / "lemmatizer/lookups")


@cache
def _words(table: str, *parts_of_speech: str) -> frozenset[str]:
    return frozenset().union(*(_lemma_tables().get_table(table)[part] for part in parts_of_speech))


def _lemmas(word: str) -> list[str]:
    """Return the words of which this one could be a regular inflection."""
    return [word[: -len(ending)] + lemma_ending for ending, lemma_ending in _INFLECTIONS if word.endswith(ending)]


@lru_cache(maxsize=2**14)
def is_word(word: str) -> bool:
    """Return whether a word in lower case, or its lemma, is in the dictionary."""
    if word in stop_words() or word in _words("lemma_exc", "noun", "verb", "adj"):
        return True
    return not _words("lemma_index", "noun", "verb", "adj", "adv").isdisjoint([word, *_lemmas(word)])


@lru_cache(maxsize=2**12)
def is_finite_verb(word: str) -> bool:
    """Return whether a word in lower case could be a verb whose subject is one company: `sells`, `sold`, `will`."""
    if word.endswith("ing"):
        return False
    if word in _UNINFLECTED_VERBS or word in _words("lemma_exc", "verb"):
        return True
    return not _words("lemma_index", "verb").isdisjoint(_lemmas(word))


@lru_cache(maxsize=2**12)
def is_only_verb(word: str) -> bool:
    """Return whether a word in lower case is a finite verb, and cannot be a noun or an adjective: `expands`."""
    nouns = _words("lemma_index", "noun")
    is_noun = word in nouns or (word.endswith("s") and not nouns.isdisjoint(_lemmas(word)))
    return is_finite_verb(word) and not is_noun and word not in _words("lemma_index", "adj")


def judge(passages: Sequence[Passage]) -> list[Judgement]:
    """Return a judgement of each name of each passage in turn."""
    with recogniser().memory_zone():  # Otherwise its vocabulary would keep every word that it meets.
        documents = recogniser().pipe((passage.text for passage in passages), batch_size=64)
        return [
            Judgement(_LABEL_LOG_ODDS.get(_label(document, start, end), _OTHER_LABEL_LOG_ODDS))
            for document, passage in zip(documents, passages, strict=True)
            for start, end in passage.names
        ]


def _label(document: "Doc", start: int, end: int) -> str:
    """Return the label of the entity between these offsets, or an empty string where the model finds none."""
    return next((entity.label_ for entity in document.ents if entity.start_char < end and entity.end_char > start), "")
