"""Snapshot, model, publish; and the backtests."""
