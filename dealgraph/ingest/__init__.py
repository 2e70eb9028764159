"""Files to facts: readers, the ledger and company identity."""
