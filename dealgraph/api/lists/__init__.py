"""Ranked buyers and targets."""

from dealgraph.api.lists.operations import buyers, targets

__all__ = ["buyers", "targets"]
