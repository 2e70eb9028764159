"""This module finds the spans that name a company only if one is known by that name.

They are stored with the others, so that a list of companies that is loaded later links a story without reading it.
"""

import re
from collections.abc import Iterator, Sequence, Set

from dealgraph.ingest.text import context_patterns, disambiguation, entity_types, lexicon, scoring, spacy_model
from dealgraph.ingest.text.coreference import AliasIndex, StoryCompany, match_key
from dealgraph.ingest.text.entity_types import EntityType
from dealgraph.ingest.text.name_candidates import NameCandidate, make_candidate
from dealgraph.ingest.text.preprocessing import PreprocessedStory
from dealgraph.ingest.text.spans import ORDINARY, POSSIBLE, Span

_NEVER_LAST = lexicon.FUNCTION_WORDS | {","}  # A name that is cut short does not end in one of these.
# A sentence's first word is cut from the name after it if it is one of these, though a few names begin so.
_OPENERS = lexicon.FUNCTION_WORDS - {"the", "a", "an", "in", "but", "and"}
_OPENER_BEFORE = re.compile(r"\b([A-Z][a-z]+) $")


def from_names(
    story: PreprocessedStory, unresolved: Sequence[NameCandidate], inferred: Sequence[NameCandidate], surnames: Set[str]
) -> Iterator[Span]:
    """Yield the other readings of the names that are `unresolved`, or are only `inferred` to be companies'.

    A short name may also stand for a longer one that came before it, so it gets a span for that too.
    """
    earlier_names = AliasIndex()
    unresolved_starts = {name.start for name in unresolved}
    for name in sorted([*unresolved, *inferred], key=lambda name: (name.start < story.body_start, name.start)):
        opener = _OPENER_BEFORE.search(story.text, max(name.start - 12, 0), name.start)
        if opener and opener[1].lower() in _OPENERS:
            yield story.span(opener.start(), name.end, POSSIBLE)  # `Under Arvo said`
        if name.start in unresolved_starts:
            for suffix in _name_suffixes(story, name):
                yield from _readings(story, suffix, surnames)
        elif name.possessive_end > name.end:  # `Macy's profit`
            yield story.span(name.start, name.possessive_end, POSSIBLE)
        entity = earlier_names.find(name.words, acronyms=story.is_acronym(name))
        if entity and match_key(name.words) != match_key(entity.stem):
            if disambiguation.refers_to(story, name, entity, surnames):
                yield story.span(name.start, name.end, POSSIBLE, entity.name)
        elif len(name.words) > 1 and not story.in_headline(name) and possible_ends(story, name, surnames):
            keeps_possessive = context_patterns.ends_noun_phrase(story.masked, name.possessive_end)
            end = name.possessive_end if keeps_possessive else name.end
            earlier_names.add(StoryCompany(story.text[name.start : end], name.words, POSSIBLE))


def from_lone_tickers(story: PreprocessedStory, span_ends: Set[int]) -> Iterator[Span]:
    """Yield the tickers that follow no span. A possessive may stand between the two."""
    for name_end, ticker in story.tickers.items():
        if span_ends.isdisjoint(range(name_end - 2, name_end + 1)):
            yield story.span(ticker.start, ticker.end, POSSIBLE, ticker.symbol, ticker.symbol)


def possible_ends(story: PreprocessedStory, name: NameCandidate, surnames: Set[str]) -> list[int]:
    """Return where a known company's name could end, if it began this one: after `Arvo` in `Arvo Cloud Summit`."""
    entity_type = entity_types.classify(name)
    if _is_ruled_out(story, name, entity_type, surnames):
        return []
    ends = []
    for length, last in enumerate(name.tokens, 1):
        is_whole = length == len(name.tokens)
        if not is_whole and (entity_type is EntityType.PERSON or last.norm in _NEVER_LAST):
            continue
        prefix = make_candidate(name.tokens[:length])
        is_complete = is_whole or name.tokens[length].norm == "and"
        if not (is_complete or entity_types.is_distinctive(prefix.words) or story.in_headline(name)):
            continue
        if entity_types.classify(prefix) in (EntityType.PLACE, EntityType.NON_COMPANY):
            continue
        is_dictionary_word = length == 1 and entity_types.is_dictionary_word(last.norm)
        if is_dictionary_word and not (is_complete and _is_proper_noun(story, prefix)):
            continue
        if len(match_key(prefix.words)) > 1:
            ends += [prefix.end, prefix.possessive_end] if last.possessive_length else [prefix.end]
    return ends


def _is_ruled_out(story: PreprocessedStory, name: NameCandidate, entity_type: EntityType, surnames: Set[str]) -> bool:
    """Return whether the name is plainly a place, a person, an index, an institution's acronym or a description."""
    text = story.masked
    if entity_type is EntityType.PLACE or name.follows_title or (len(name.words) == 1 and name.words[0] in surnames):
        return True
    if entity_type is EntityType.PERSON and context_patterns.is_person(text, name.start, name.end):
        return True
    if entity_type in (EntityType.OUTLET, EntityType.INSTITUTION_LIKE) and story.follows_article(name):
        return True
    if entity_type is EntityType.OUTLET and scoring.context_points(story, name) <= 0:
        return True
    return context_patterns.is_stock_index(text, name.end) or story.is_acronym_with_article(name)


def _is_proper_noun(story: PreprocessedStory, name: NameCandidate) -> bool:
    """Return whether a dictionary word is used as a name: `shoppers at Target`, `Target said`."""
    if name.words[0] in lexicon.GENERIC_WORDS or name.words[0] in spacy_model.stop_words():
        return False
    if story.begins_sentence(name):
        return scoring.context_points(story, name) > 0 and not entity_types.is_plural(name.words[0])
    if story.in_headline(name):
        return scoring.context_points(story, name) > 0 or story.masked[: name.start].endswith((" with ", " by "))
    return not context_patterns.is_place(story.masked, name.start, name.end)


def _name_suffixes(story: PreprocessedStory, name: NameCandidate) -> Iterator[NameCandidate]:
    """Yield the name, and each later part of it that could be a name by itself."""
    yield name
    if name.follows_title or entity_types.classify(name) in (EntityType.PERSON, EntityType.NON_COMPANY):
        return
    tokens = name.tokens
    for first in range(1, len(tokens)):
        previous = tokens[first - 1].norm
        follows_opener = first == 1 and story.begins_sentence(name) and entity_types.is_dictionary_word(previous)
        if tokens[first].norm not in (",", "and") and (follows_opener or previous == "and" or story.in_headline(name)):
            yield make_candidate(tokens[first:])


def _readings(story: PreprocessedStory, name: NameCandidate, surnames: Set[str]) -> Iterator[Span]:
    """Yield a span for each name or ticker that could start where this name does."""
    if ends := possible_ends(story, name, surnames):
        evidence = ORDINARY if _is_unsupported_word(story, name) else POSSIBLE
        yield from (story.span(name.start, end, evidence) for end in ends)
        if story.is_acronym(name) and context_patterns.precedes_price_move(story.masked, name.end):
            yield story.span(name.start, name.end, POSSIBLE, ticker=story.text[name.start : name.end])
    number_end = context_patterns.following_number_end(story.masked, name.end)
    if number_end and entity_types.classify(name) is EntityType.UNKNOWN:  # `Fund 101`
        yield story.span(name.start, number_end, ORDINARY)


def _is_unsupported_word(story: PreprocessedStory, name: NameCandidate) -> bool:
    """Return whether the name is one dictionary word, and nothing around it suggests a company."""
    is_word = entity_types.is_common_word(name.words) or entity_types.classify(name) is EntityType.INSTITUTION_LIKE
    return is_word and not story.context_strength(name) and not story.masked.startswith(" said", name.end)
