"""This package works out what a change to the ledger does to the graph's facts, without deriving them all again."""
