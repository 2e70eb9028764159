"""How sure the tagger is that a span names a company."""

NAMED = "named"  # by a legal form, a ticker or a trade's ending somewhere in the story
INFERRED = "inferred"  # from its context
POSSIBLE = "possible"  # a proper name, which counts only if a company is known to bear it
