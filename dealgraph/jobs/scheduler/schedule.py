"""This module turns the [schedule] table of dealgraph.toml into the times of refreshes."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, tzinfo
from pathlib import Path

from apscheduler.triggers.cron import CronTrigger

from dealgraph.errors import InputError
from dealgraph.ingest.fetching.presets import Preset, find_presets
from dealgraph.ingest.files.urls import url_without_secrets
from dealgraph.settings import SETTINGS_FILE, load_settings
from dealgraph.workspace.folder import Workspace

_WEEKDAYS = ("sun", "mon", "tue", "wed", "thu", "fri", "sat")


@dataclass(frozen=True)
class CronTimes:
    """A cron line names these times in a time zone. One that the clocks skip in spring moves on as far as they do."""

    clock_times: CronTrigger  # in UTC, which stands for a clock that never changes
    zone: tzinfo
    repeats: bool  # whether a time that the clocks show twice in autumn counts twice

    def next_after(self, moment: datetime) -> datetime | None:
        """Return the first of the times after `moment`, or None if there is none."""
        moment = moment.astimezone(UTC)
        # Near a clock change, the order of clock times is not that of real times, so all within its reach are tried.
        nearby = ((moment + timedelta(days=days)).astimezone(self.zone) for days in (-1, 1))
        clock, latest_clock = sorted(moment + (local.utcoffset() or timedelta()) for local in nearby)
        later: list[datetime] = []
        while clock := self.clock_times.get_next_fire_time(None, clock + timedelta(microseconds=1)):
            first, second = (clock.replace(tzinfo=self.zone, fold=fold).astimezone(UTC) for fold in (0, 1))
            times = [first, second] if self.repeats and second > first else [first]
            later += [time for time in times if time > moment]
            if later and clock > latest_clock:
                break
        return min(later).astimezone(self.zone) if later else None


@dataclass(frozen=True)
class Schedule:
    """A schedule says when to refresh, what to load first, and how long a step may take."""

    cron: list[str]
    times: list[CronTimes]
    folders: list[Path]
    feeds: list[str]
    settle_seconds: float
    job_seconds: float
    presets: Sequence[Preset] = ()

    @classmethod
    def load(cls, workspace: Workspace) -> "Schedule":
        """Read the workspace's schedule. Raise InputError if its settings have a mistake."""
        table = load_settings(workspace).schedule
        place = f"{workspace.home / SETTINGS_FILE}: [schedule]"
        try:
            zone = CronTrigger(timezone=table.timezone or None).timezone
        except (KeyError, ValueError, OSError) as error:
            raise InputError(f"{place} timezone {table.timezone!r} is no name like 'Europe/Paris'.") from error
        times: list[CronTimes] = []
        for line in table.cron:
            try:
                times += parse_cron(line, zone)
            except ValueError as error:
                wanted = "five fields (minute, hour, day, month, weekday) such as '0 6 * * 1-5'"
                raise InputError(f"{place} cron {line!r} is not {wanted}: {error}") from error
        try:
            presets = find_presets(table.fetch)
        except InputError as error:
            raise InputError(f"{place} fetch: {error}") from error
        folders = [(workspace.home / Path(folder).expanduser()).resolve() for folder in table.folders]
        return cls(table.cron, times, folders, table.feeds, table.settle_seconds, table.job_minutes * 60, presets)

    @property
    def shown_feeds(self) -> list[str]:
        """Return the feeds' addresses without their passwords and queries, and then the names of the presets."""
        return [*map(url_without_secrets, self.feeds), *(preset.name for preset in self.presets)]

    def next_after(self, moment: datetime) -> datetime | None:
        """Return the first scheduled time after `moment`, or None if there is none."""
        upcoming = [times.next_after(moment) for times in self.times]
        return min(filter(None, upcoming), key=datetime.timestamp, default=None)


def parse_cron(line: str, zone: tzinfo) -> Iterator[CronTimes]:
    """Yield the times of a cron line. Raise ValueError if it is not one.

    Where a line gives both a day of the month and a weekday, cron takes either and APScheduler wants both.
    Such a line therefore yields twice.
    """
    if len(fields := line.split()) != 5:
        raise ValueError(f"it has {len(fields)}")
    minute, hour, day, month, weekday = fields
    days = {"day": day, "day_of_week": _weekday_names(weekday.lower())}
    either = not day.startswith("*") and not weekday.startswith("*")
    repeats = minute.startswith("*") or hour.startswith("*") or _is_every_hour(hour)
    for chosen in [{name: value} for name, value in days.items()] if either else [days]:
        yield CronTimes(CronTrigger(minute=minute, hour=hour, month=month, timezone=UTC, **chosen), zone, repeats)


def _is_every_hour(field: str) -> bool:
    trigger = CronTrigger(hour=field, timezone=UTC)
    hours = (datetime(2000, 1, 1, hour, tzinfo=UTC) for hour in range(24))
    return all(trigger.get_next_fire_time(None, hour) == hour for hour in hours)


def _weekday_names(field: str) -> str:
    """Spell out cron's weekday field as names, because cron counts from Sunday and APScheduler from Monday."""
    names = []
    for part in re.sub("|".join(_WEEKDAYS), lambda day: str(_WEEKDAYS.index(day[0])), field).split(","):
        if not (span := re.fullmatch(r"([0-7])(?:-([0-7]))?(?:/([1-7]))?", part.replace("*", "0-6"))):
            raise ValueError(f"{part!r} is no weekday")
        first, last = int(span[1]), int(span[2] or (6 if span[3] else span[1]))
        end = last + 7 if last < first else last  # a span such as sat-sun runs into the next week
        names += [_WEEKDAYS[day % 7] for day in range(first, end + 1, int(span[3] or 1))]
    return ",".join(names)
