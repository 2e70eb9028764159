"""Backtests: each cuts history on 1 January of each year, through the same code as a refresh."""
