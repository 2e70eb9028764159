"""This module finds the companies of one story by rules, and asks a model about what the rules leave open."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from dealgraph.ingest.text import (
    context_patterns,
    disambiguation,
    entity_types,
    lexicon,
    name_candidates,
    scoring,
    unconfirmed_names,
)
from dealgraph.ingest.text.coreference import AliasIndex, StoryCompany, initials, match_key
from dealgraph.ingest.text.entity_types import EntityType
from dealgraph.ingest.text.lexicon import GENERIC_WORDS, LEGAL_FORMS
from dealgraph.ingest.text.name_candidates import NameCandidate, Token
from dealgraph.ingest.text.preprocessing import PreprocessedStory
from dealgraph.ingest.text.segmentation import NameSegmenter
from dealgraph.ingest.text.spans import INFERRED, NAMED, OTHER, Judgement, Span


class _NameUse(NamedTuple):
    """This is one use of a name, with the points that the name and its context give it."""

    name: NameCandidate
    points: float


class StoryTagger:
    """The tagger works on one story in two steps, so that the model can label many stories' passages in one batch.

    The constructor applies the rules in order, and leaves `passages` for the model. `spans` takes its answers.
    """

    def __init__(self, text: str) -> None:
        self._story = story = PreprocessedStory(text)
        self._aliases = AliasIndex()
        self._surnames: set[str] = set()
        self._non_companies: set[str] = set()  # It has the match keys and acronyms of the story's institutions.
        self._mentions: dict[int, tuple[NameCandidate, StoryCompany]] = {}  # The key is the mention's start.
        self._model_bounded: list[NameCandidate] = []  # These names have the model's bounds.
        self._replaced: set[int] = set()  # It has the start of each candidate that one of those overlaps.
        # The body comes first, since it gives names in full and in their proper case.
        runs = sorted(name_candidates.capitalised_runs(story.masked), key=lambda run: run[0].start < story.body_start)
        segmenter = NameSegmenter(story.masked)
        self._candidates = [name for run in runs for name in segmenter.split(run, story.in_headline(run[0]))]
        self._unresolved = self._candidates
        self._uses_by_words = defaultdict(list)
        for name in self._candidates:
            self._uses_by_words[name.words].append(name)

        self._tag_explicit_names()
        self._tag_headlines()
        self._resolve_short_forms()
        self._counted = [name for name in self._unresolved if self._is_counted(name)]
        self._uses = self._score_unresolved()
        asked = (name for name, points in self._uses if scoring.needs_model(story, name, points))
        self._asked = sorted(asked, key=lambda name: name.start)
        self.passages = story.passages(self._asked)

    def spans(self, judgements: Iterator[Judgement]) -> list[Span]:
        """Return all spans in the order of the text. This takes one of `judgements` for each name in `passages`."""
        story = self._story
        by_start = {name.start: next(judgements) for name in self._asked}
        self._tag_by_points(by_start)
        self._unresolved = [name for name in self._unresolved if name.start not in self._replaced] + self._model_bounded
        self._resolve_short_forms()

        mentions = self._mentions.values()
        spans = [story.span(name.start, name.end, firm.evidence, firm.name, firm.ticker) for name, firm in mentions]
        inferred = [name for name, firm in mentions if firm.evidence == INFERRED]
        spans += unconfirmed_names.from_names(story, self._unresolved, inferred, self._surnames)
        spans += unconfirmed_names.from_lone_tickers(story, {span.end for span in spans})
        spans += [story.span(word.start, word.end, OTHER) for word in self._other_names(by_start)]
        return sorted(spans, key=lambda span: (span.start, span.end))

    def _other_names(self, judgements: dict[int, Judgement]) -> list[Token]:
        """Return one use of each word that is a product, an institution, a surname or surely no company."""
        others = [
            *self._counted,
            *(
                name
                for name in self._candidates
                if self._story.is_acronym_with_article(name) and name.words[0] in self._non_companies
            ),
            *(name for name in self._asked if judgements[name.start].log_odds < scoring.SURELY_OTHER_LOG_ODDS),
        ]
        words = [
            name.tokens[0]
            for name in others
            if len(name.words) == 1 and entity_types.classify(name) is EntityType.UNKNOWN
        ]
        words += [name.tokens[-1] for name in self._candidates if name.words[-1] in self._surnames]
        return list({word.norm: word for word in words if not self._aliases.find([word.norm])}.values())

    def _add_company(self, name: NameCandidate, evidence: str) -> None:
        """Record a company under this name, with this mention and any alias that the text defines after it."""
        story = self._story
        end = name.possessive_end if self._keeps_possessive(name) else name.end
        written = re.sub(r"(?<=\w\w)\.$", "", story.text[name.start : end])
        entity = self._aliases.add(StoryCompany(written, name.stem, evidence), name.words[len(name.stem) :])
        self._add_mention(name, entity)
        alias = context_patterns.defined_alias(story.masked, end)
        if alias and alias[0] == written[0] and alias.lower() not in lexicon.places():
            self._aliases.define_acronym(alias, entity)

    def _keeps_possessive(self, name: NameCandidate) -> bool:
        """Return whether `'s` is part of the name. The story then always writes it, and once where no noun follows."""
        if name.possessive_end == name.end or name.words[-1] in GENERIC_WORDS:
            return False
        story = self._story
        uses = self._uses_by_words[name.words]
        ends = [use.possessive_end for use in uses if use.possessive_end > use.end]
        stands_alone = any(end in story.tickers or context_patterns.ends_noun_phrase(story.masked, end) for end in ends)
        return stands_alone and 2 * len(ends) > len(uses)

    def _add_mention(self, name: NameCandidate, entity: StoryCompany) -> None:
        """Record a mention. A ticker after it confirms the company, and becomes an alias unless it is a word."""
        self._mentions[name.start] = name, entity
        ticker = self._story.ticker_after(name)
        if ticker and disambiguation.owns_ticker(self._story, name, entity):
            entity.ticker = entity.ticker or ticker
            entity.evidence = NAMED
            if len(ticker) > 2 and not entity_types.is_dictionary_word(ticker.lower()):
                self._aliases.define_acronym(ticker, entity)

    def _is_marked_as_company(self, name: NameCandidate, entity_type: EntityType) -> bool:
        """Return whether the publisher has marked the name with angle brackets or a ticker."""
        has_ticker = bool(self._story.ticker_after(name)) and entity_type is not EntityType.NON_COMPANY
        return has_ticker or self._story.in_angle_brackets(name)

    def _tag_explicit_names(self) -> None:
        """Tag the names outside headlines that have a legal form, a ticker or a company suffix.

        The story's people and institutions are noted too, so that later rules do not take them for companies.
        """
        story = self._story
        text = story.masked
        without_form = []
        for name in self._unresolved:
            if story.in_headline(name):
                continue
            entity_type = entity_types.classify(name)
            if entity_type is EntityType.COMPANY:
                self._add_company(name, NAMED)
            elif self._is_marked_as_company(name, entity_type):
                without_form.append(name)
            elif disambiguation.is_institution(story, name, entity_type):
                alias = (context_patterns.defined_alias(text, name.end) or "").lower()
                self._non_companies |= {match_key(name.words), initials(name.words), initials(name.words[1:]), alias}
            elif disambiguation.is_person(story, name, entity_type):
                self._surnames.add(name.words[-1])
            elif entity_type is EntityType.COMPANY_LIKE and disambiguation.is_company_by_suffix(story, name):
                without_form.append(name)
            elif story.is_acronym_with_article(name) and not context_patterns.precedes_noun(text, name.end):
                self._non_companies.add(name.words[0])
        for name in sorted(without_form, key=lambda name: -len(name.words)):
            if entity := self._aliases.find(name.words):
                self._add_mention(name, entity)
            else:
                self._add_company(name, NAMED)

    def _tag_headlines(self) -> None:
        """Tag the headlines: first new companies with a legal form, then the body's companies, then marked names."""
        in_headlines = [name for name in self._unresolved if self._story.in_headline(name)]
        tagged: set[int] = set()  # It has the start of each token that is part of a mention.
        for name in in_headlines:
            if entity_types.classify(name) is EntityType.COMPANY and not self._aliases.matches_end_of(name.stem):
                self._add_company(name, NAMED)
                tagged.update(token.start for token in name.tokens)
        for tokens in self._story.headline_tokens():
            for position, first in enumerate(tokens):
                if first.start not in tagged and first.norm not in ("and", "the"):
                    window = tokens[position : position + name_candidates.MAX_NAME_WORDS]
                    untagged = list(takewhile(lambda token: token.start not in tagged, window))
                    tagged.update(token.start for token in self._tag_headline_prefix(untagged))
        overlapping = {name.start for name in in_headlines if any(token.start in tagged for token in name.tokens)}
        self._unresolved = [name for name in self._unresolved if name.start not in overlapping]
        for name in (name for name in in_headlines if name.start not in overlapping):
            entity_type = entity_types.classify(name)
            if entity_type is EntityType.COMPANY or self._is_marked_as_company(name, entity_type):
                self._add_company(name, NAMED)

    def _tag_headline_prefix(self, tokens: Sequence[Token]) -> Sequence[Token]:
        """Tag the longest start of a headline's `tokens` that names one of the story's companies, and return it."""
        words = [token.norm for token in tokens]
        entity, stem_length = self._aliases.find_prefix(words)
        if not entity:
            return []
        length = stem_length
        while length < len(words) and (words[length] in LEGAL_FORMS or words[length : length + 2] == ["and", "co"]):
            length += 1
        name = name_candidates.make_candidate(tokens[:length])
        is_explicit = length > stem_length or self._story.ticker_after(name)
        if is_explicit or disambiguation.refers_to(self._story, name, entity, self._surnames):
            self._add_mention(name, entity)
            return name.tokens
        return []

    def _resolve_short_forms(self) -> None:
        """Tag the unresolved names that are short forms of the companies so far, and drop those of institutions."""
        story = self._story
        remaining = []
        for name in (name for name in self._unresolved if name.start not in self._mentions):
            if entity := self._aliases.find(name.words, acronyms=story.is_acronym(name)):
                if disambiguation.refers_to(story, name, entity, self._surnames):
                    self._add_mention(name, entity)
            elif not (story.in_headline(name) and self._tag_headline_prefix(name.tokens)):
                remaining.append(name)
        self._unresolved = [name for name in remaining if match_key(name.words) not in self._non_companies]

    def _is_counted(self, name: NameCandidate) -> bool:
        """Return whether the name is used as a product's: with `a`, with a model's number, or also in the plural."""
        story = self._story
        if len(name.words) > 2 or story.in_headline(name) or entity_types.classify(name) is not EntityType.UNKNOWN:
            return False
        has_plural = (*name.words[:-1], name.words[-1] + "s") in self._uses_by_words
        return has_plural or context_patterns.is_counted(story.masked, name.start, name.end)

    def _score_unresolved(self) -> list[_NameUse]:
        """Return the strongest use of each name that could be a company's."""
        story = self._story
        prior = scoring.story_points(story, self._candidates)
        # A word that ends a longer name is its short form, and has no evidence of its own.
        last_words = {
            name.words[-1] for name in self._unresolved if len(name.words) > 1 and not story.in_headline(name)
        }
        counted = {name.words[-1].removesuffix("s") for name in self._counted}
        uses_by_words = defaultdict(list)
        for name in self._unresolved:
            if entity_types.classify(name) in (EntityType.PLACE, EntityType.NON_COMPANY) or name.follows_title:
                continue
            if (
                len(match_key(name.words)) > 1
                and name.words[-1] not in self._surnames
                and " ".join(name.words) not in last_words
            ):
                points = prior + scoring.name_points(story, name) + scoring.context_points(story, name)
                if name.words[-1].removesuffix("s") in counted:
                    points += scoring.COUNTED_POINTS
                uses_by_words[name.words].append(_NameUse(name, points))
        return [max(uses, key=lambda use: use.points) for uses in uses_by_words.values()]

    def _tag_by_points(self, judgements: dict[int, Judgement]) -> None:
        """Tag the names with enough points. Longer ones go first, so that a shorter one can be their short form."""
        for name, points in sorted(self._uses, key=lambda use: -len(use.name.words)):
            if name.start in self._replaced or self._aliases.find(name.words):
                continue
            if (judgement := judgements.get(name.start)) is None:
                if points >= scoring.THRESHOLD:
                    self._add_company(name, INFERRED)
            elif points + scoring.model_points(judgement) >= scoring.THRESHOLD:
                self._add_inferred(self._with_model_bounds(name, judgement))

    def _with_model_bounds(self, name: NameCandidate, judgement: Judgement) -> NameCandidate:
        """Return the name as the model bounds it: `Duff and Phelps` for `Phelps`, `Arvo` for `Formerly Arvo`."""
        story = self._story
        start, end = name.start + judgement.start_shift, name.end + judgement.end_shift
        if story.in_headline(name):  # Its capitals mislead the model, except where the name opens the line.
            start, end = (start if start == 0 else max(start, name.start)), name.end
        dropped = [token.norm for token in name.tokens if token.start < start]
        if (start, end) == (name.start, name.end) or entity_types.has_coined_word(dropped):
            return name
        _, joined, last_part = story.text[start:end].rpartition(" and ")
        if joined and story.text.count(last_part) > story.text.count(joined + last_part):
            return name  # The story also names the second one alone.
        is_taken = any(other.start < end and start < other.end for other, _ in self._mentions.values())
        return name if is_taken else name_candidates.between(story.text, start, end) or name

    def _add_inferred(self, name: NameCandidate) -> None:
        """Record a company, unless the whole name is an institution's. New bounds hold for every use of the name."""
        if name not in self._uses_by_words.get(name.words, ()):
            text = self._story.text
            for use in re.finditer(rf"\b{re.escape(text[name.start : name.end])}(?!\w)", text):
                overlapped = {
                    other.start for other in self._candidates if other.start < use.end() and use.start() < other.end
                }
                if overlapped and overlapped.isdisjoint(self._mentions):
                    self._replaced |= overlapped
                    self._model_bounded += filter(None, [name_candidates.between(text, *use.span())])
        if entity_types.classify(name) is not EntityType.NON_COMPANY:
            self._add_company(name, INFERRED)
