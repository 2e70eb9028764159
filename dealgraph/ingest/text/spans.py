"""A span is a stretch of a story that may name a company. Its evidence says how sure the tagger is."""

from typing import NamedTuple

NAMED = "named"  # A legal form, a ticker or a company suffix shows it, somewhere in the story.
INFERRED = "inferred"  # Its context shows it.
POSSIBLE = "possible"  # It is a proper name, which counts only if a company is known to bear it.
# It is a dictionary word. It counts only if a source other than news has such a company, or enough stories infer one.
ORDINARY = "ordinary"
# It is used as the name of a product, an institution or a person. It never counts, and is a vote against.
OTHER = "other"
CONFIDENT = (NAMED, INFERRED)


class Span(NamedTuple):
    """A span is one mention of a company. Offsets count from the title's start, and `name` is its fullest name."""

    start: int
    end: int
    sentence: int
    name: str
    ticker: str | None
    evidence: str


class Passage(NamedTuple):
    """A passage holds some words of a story, and the start and end within them of each name for a model to judge."""

    text: str
    names: list[tuple[int, int]]


class Judgement(NamedTuple):
    """This is a model's view of one name. The shifts, in characters, lead to its own bounds for the name."""

    log_odds: float  # These are the log odds that the name is an organisation's.
    start_shift: int = 0
    end_shift: int = 0
