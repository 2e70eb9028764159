"""How sure the tagger is that a span names a company."""

NAMED = "named"  # by a legal form, a ticker or a trade's ending somewhere in the story
INFERRED = "inferred"  # from its context
POSSIBLE = "possible"  # a proper name, which counts only if a company is known to bear it
ORDINARY = "ordinary"  # the same for an ordinary word with no cue, which other stories alone cannot make known
SURE = (NAMED, INFERRED)
