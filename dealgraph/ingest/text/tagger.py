"""Texts to spans and words. A story's result depends on nothing but its own text."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cache
from itertools import islice

from dealgraph.ingest.identity import names
from dealgraph.ingest.text import english, lexicon
from dealgraph.ingest.text.story import Span, Story

WORDS_KEPT = 30
_WORD = re.compile(r"(?<![\w'./-])[A-Za-z]{3,30}\b(?![/@]|'t)")


def tag(texts: Sequence[str]) -> list[tuple[list[Span], str | None]]:
    """Each text is a title, a line end and a body. The model answers all their questions in one go."""
    stories = [Story(text) for text in texts]
    questions = [story.questions() for story in stories]
    answers = iter(english.labels([question for asked in questions for question in asked]))
    found = [story.spans(list(islice(answers, len(asked)))) for story, asked in zip(stories, questions, strict=True)]
    return [(spans, _words(text, spans)) for text, spans in zip(texts, found, strict=True)]


def tag_batch(batch: Sequence[tuple[str, str]]) -> list[tuple[str, str | None, list[dict[str, object]]]]:
    """Digests and texts to rows of `archive.TAGS`."""
    parse = cache(names.parse.__wrapped__)  # for this batch only: the shared cache would grow with the corpus
    return [
        (digest, words, [span._asdict() | {"core": parse(span.name).core} for span in spans])
        for (digest, _), (spans, words) in zip(batch, tag([text for _, text in batch]), strict=True)
    ]


def _words(text: str, spans: list[Span]) -> str | None:
    """The commonest content words. A capitalised word counts only in a headline, and if it is in the dictionary."""
    pieces, done = [], 0
    for span in spans:
        pieces.append(text[done : span.start])
        done = max(done, span.end)
    title, _, body = " ".join([*pieces, text[done:]]).partition("\n")
    counts = Counter(word for word in _WORD.findall(body) if word.islower())
    ordinary = (word.lower() for word in _WORD.findall(body if body.isupper() else title))
    counts.update(word for word in ordinary if english.is_word(word) and word not in lexicon.places())
    stop = english.stop_words()
    kept = (word for word, _ in counts.most_common() if word not in stop and word not in lexicon.UNINFORMATIVE)
    return " ".join(islice(kept, WORDS_KEPT)) or None
