"""This module brings top lists up to date when only a few companies have changed, without scoring every pair again."""

from collections.abc import Callable
from dataclasses import fields

import numpy as np

from dealgraph.models.array_types import Flags, Indices, TopLists

FindTop = Callable[[Indices, Flags], TopLists]  # it returns these firms' best partners among those candidates


def updated_lists(
    old: TopLists, firms: Flags, candidates: Flags, changed: Flags, find_top: FindTop, lengths: tuple[int, int]
) -> TopLists:
    """Return the lists of `firms`, each with its best partners among `candidates`, in order of firm and rank.

    Every pair of unchanged companies must score as it did in `old`, and each unchanged firm must have had a list.
    `lengths` are the least and the most entries. A list that loses partners may shrink to the least.

    No partner that an old list lacked can beat its last entry. So the list is right down to that entry once the
    changed candidates are merged in, and only a list that gets too short is made anew.
    """
    least, most = lengths
    unchanged = firms & ~changed
    is_kept = unchanged[old.firm] & (old.partner >= 0) & (candidates & ~changed)[old.partner]
    merged = _joined(_entries(old, is_kept), find_top(np.flatnonzero(unchanged), candidates & changed))

    # An old list of fewer than the least had every candidate, and so sets no limit.
    last = np.flatnonzero(np.append(np.diff(old.firm) != 0, True)[: len(old.firm)] & (old.rank >= least))
    last_score, last_partner = np.full(len(firms), -np.inf), np.zeros(len(firms), int)
    last_score[old.firm[last]], last_partner[old.firm[last]] = old.score[last], old.partner[last]
    wins_tie = (merged.score == last_score[merged.firm]) & (merged.partner <= last_partner[merged.firm])
    sure = _entries(merged, (merged.score > last_score[merged.firm]) | wins_tie)

    is_short = (np.bincount(sure.firm, minlength=len(firms)) < least) & np.isfinite(last_score)
    anew = firms & (changed | is_short)
    return _ranked(_joined(_entries(sure, ~anew[sure.firm]), find_top(np.flatnonzero(anew), candidates)), most)


def _entries(lists: TopLists, chosen: Flags | Indices) -> TopLists:
    return TopLists(*(getattr(lists, part.name)[chosen] for part in fields(TopLists)))


def _joined(*lists: TopLists) -> TopLists:
    return TopLists(*(np.concatenate([getattr(each, part.name) for each in lists]) for part in fields(TopLists)))


def _ranked(entries: TopLists, count: int) -> TopLists:
    """Return each firm's best `count` entries, with their ranks."""
    entries = _entries(entries, np.lexsort((entries.partner, -entries.score, entries.firm)))
    rank = 1 + np.arange(len(entries.firm)) - np.searchsorted(entries.firm, entries.firm)
    return _entries(TopLists(entries.firm, entries.partner, rank, entries.score), rank <= count)
