"""One company across all sources: a pure function of the raw keys and the user's judgements."""
