"""Arrays in, scores out: no database, no files."""
