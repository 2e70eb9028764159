"""These tests cover when refreshes happen, and what becomes of those that go wrong."""

import os
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import UTC, date, datetime, timedelta
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st
from serving import served, until

from dealgraph.errors import InputError
from dealgraph.jobs import refresh_log
from dealgraph.jobs.refresh_log import StepResult
from dealgraph.jobs.scheduler import service
from dealgraph.jobs.scheduler.refresh_steps import scheduled_refresh
from dealgraph.jobs.scheduler.schedule import Schedule, parse_cron
from dealgraph.jobs.scheduler.service import Scheduler
from dealgraph.jobs.scheduler.supervisor import supervise
from dealgraph.jobs.scheduler.watched_folders import FolderWatcher
from dealgraph.runtime.child_process import Stopped
from dealgraph.workspace.folder import Workspace

MONDAY = datetime(2030, 1, 7, 7, tzinfo=UTC)


def configure(workspace, settings):
    _ = workspace.id
    (workspace.home / "dealgraph.toml").write_text(f"[schedule]\ntimezone = 'UTC'\n{settings}")
    (workspace.home / "inbox").mkdir(exist_ok=True)
    return workspace


@pytest.fixture
def orders(monkeypatch):
    """Return a list of what each refresh is told to load. It runs in this process, which is enough to test timing."""
    given = []

    def run(work, entry, *_):
        given.append(work.args[-1])
        for step in work(set()):
            if isinstance(step, StepResult):
                entry.add(step)

    monkeypatch.setattr(service, "supervise", run)
    return given


def test_a_machine_that_slept_through_its_refreshes_runs_one_late(tmp_path, orders):
    workspace = configure(Workspace(tmp_path / "home"), "cron = '0 6 * * *'")
    scheduler = Scheduler(workspace, lambda *_: [])
    for hours in (0, 1, 22):
        scheduler.tick(MONDAY + timedelta(hours=hours))
    assert len(orders) == 1  # on first sight of the workspace
    for minutes in range(3):
        scheduler.tick(MONDAY + timedelta(days=3, hours=4, minutes=minutes))
    assert len(orders) == 2

    restarted = Scheduler(workspace, lambda *_: [])
    restarted.tick(MONDAY + timedelta(days=3, hours=5))
    assert len(orders) == 2
    for minutes in range(3):
        restarted.tick(MONDAY + timedelta(days=9, minutes=minutes))
    assert [entry["trigger"] for entry in refresh_log.read_records(workspace)] == ["schedule"] * 3


@given(st.sets(st.integers(0, 7), min_size=1), st.none() | st.integers(1, 31), st.integers(0, 400))
def test_cron_days_mean_what_they_do_in_cron(weekdays, day, later):
    line = f"0 6 {day or '*'} * {','.join(map(str, weekdays))}"
    start = MONDAY + timedelta(days=later)
    next_time = Schedule([line], list(parse_cron(line, UTC)), [], [], 1, 1).next_after(start)
    days = (start.date() + timedelta(days=ahead) for ahead in range(1, 9))
    assert next_time.date() == next(d for d in days if d.day == day or d.isoweekday() % 7 in {w % 7 for w in weekdays})


@pytest.mark.parametrize(("weekday", "day"), [("1-5", 8), ("sat-sun", 12), ("SUN", 13), ("*/3", 9), ("5-7", 11)])
def test_weekdays_by_name_span_and_step(tmp_path, weekday, day):
    schedule = Schedule.load(configure(Workspace(tmp_path), f"cron = '0 6 * * {weekday}'"))
    assert schedule.next_after(MONDAY).date() == date(2030, 1, day)


@pytest.mark.parametrize(
    ("zone", "line", "start", "minutes"),
    [
        # Paris goes back from 03:00 to 02:00, and forward from 02:00 to 03:00, each at 01:00 UTC.
        ("Europe/Paris", "30 2 * * *", "2030-10-27T00:00Z", [30]),
        ("Europe/Paris", "15,45 1-3 * * *", "2030-10-27T00:00Z", [15, 45, 135, 165]),
        ("Europe/Paris", "30 2 * * *", "2030-03-31T00:00Z", [90]),
        ("Europe/Paris", "30 2,3 * * *", "2030-03-31T00:00Z", [90]),
        ("America/New_York", "0 1 * * sun", "2030-11-03T04:00Z", [60]),
        ("America/Santiago", "0 0 * * *", "2030-09-08T03:00Z", [60]),
        ("Australia/Lord_Howe", "45 1 * * *", "2030-04-06T14:00Z", [45]),
        *(
            ("Europe/Paris", line, start, minutes)
            for start in ("2030-10-27T00:00Z", "2030-03-31T00:00Z")
            for line, minutes in [
                ("30 * * * *", [30, 90, 150]),
                ("30 0-23 * * *", [30, 90, 150]),
                ("*/20 * * * *", list(range(20, 180, 20))),
            ]
        ),
    ],
)
def test_refreshes_in_the_three_hours_around_a_clock_change(tmp_path, orders, zone, line, start, minutes):
    workspace = configure(Workspace(tmp_path / "home"), "")
    (workspace.home / "dealgraph.toml").write_text(f"[schedule]\ntimezone = '{zone}'\ncron = '{line}'")
    scheduler, ran = Scheduler(workspace, lambda *_: []), []
    for minute in range(0, 180, 5):
        orders.clear()
        scheduler.tick(datetime.fromisoformat(start) + timedelta(minutes=minute))
        if orders:
            ran.append(minute)
    assert ran == [0, *minutes]  # the first is on first sight of the workspace


@pytest.mark.parametrize("zone", ["Europe/Paris", "America/Santiago", "Australia/Lord_Howe"])
def test_a_daily_time_comes_once_on_each_day_of_a_year(zone):
    schedule = Schedule([], list(parse_cron("30 2 * * *", ZoneInfo(zone))), [], [], 1, 1)
    times = [schedule.next_after(MONDAY)]
    for _ in range(365):
        times.append(schedule.next_after(times[-1]))
    assert [time.date() for time in times] == [times[0].date() + timedelta(days) for days in range(366)]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("cron = 'daily'", "five fields"),
        ("cron = '0 25 * * *'", "five fields"),
        ("crons = []", "no setting 'crons'"),
        ("job_minutes = 0", "above 0"),
        ("job_minutes = '5'", "above 0"),
        ("folders = [1]", "list of texts"),
        ("feeds = 'deals.csv'", "http or https"),
    ],
)
def test_a_bad_setting_is_named(tmp_path, settings, message):
    with pytest.raises(InputError, match=message):
        Schedule.load(configure(Workspace(tmp_path), settings))


@pytest.mark.parametrize("zone", ["Mars/Olympus", "Europe", "../Paris"])
def test_an_unknown_time_zone_is_named(tmp_path, zone):
    (tmp_path / "dealgraph.toml").write_text(f"[schedule]\ntimezone = '{zone}'")
    with pytest.raises(InputError, match="no name like 'Europe/Paris'"):
        Schedule.load(Workspace(tmp_path))


def test_a_file_waits_until_it_is_closed_and_has_settled(tmp_path):
    workspace = configure(Workspace(tmp_path), "")
    inbox, folders = workspace.home / "inbox", FolderWatcher(workspace)
    for name in ("deals.csv.crdownload", ".deals.csv", "~$deals.xlsx"):
        (inbox / name).write_text("acquirer")
    with (inbox / "deals.csv").open("w") as copy:
        for now in (0, 10):
            print("a growing file", file=copy, flush=True)
            assert not folders.ready([inbox], {}, now, 5)
        assert not folders.ready([inbox], {}, 60, 5)  # the copy has stalled
        print("its end", file=copy)
    assert not folders.ready([inbox], {}, 61, 5)
    ready = folders.ready([inbox], {}, 66, 5)
    assert list(ready) == [str(inbox / "deals.csv")]
    assert not folders.ready([inbox], ready, 99, 0)


@pytest.mark.embedded
def test_feeds_and_failed_files_are_tried_on_schedule_and_users_options_stand(dg, orders, write, monkeypatch):
    monkeypatch.setattr("dealgraph.jobs.refresh.JOBS", {})
    item = "<item><title>Arvo Inc rises</title><pubDate>Mon, 05 Jan 2015 10:00:00 GMT</pubDate></item>"
    feed = write("feed.rss", f"<rss version='2.0'><channel><title>Wire</title>{item}</channel></rss>")
    site = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=feed.parent))
    threading.Thread(target=site.serve_forever, daemon=True).start()
    url = f"http://127.0.0.1:{site.server_port}/feed.rss"
    workspace = configure(dg.graph.workspace, f"feeds = '{url}'")
    mine, broken = workspace.home / "inbox/mine.csv", workspace.home / "inbox/broken.csv"
    mine.write_text("acquirer,target,date\nArvo,Brio,05/01/2015\n")
    broken.write_text("acquirer,target,date\nArvo,Cade,06/01/2015\n")
    dg.ingest(mine, date_order="dmy")
    scheduler = Scheduler(workspace, partial(scheduled_refresh, workspace.home, dg.graph.server))
    for later in (timedelta(0), timedelta(seconds=10), timedelta(seconds=20), timedelta(days=1)):
        scheduler.tick(MONDAY + later)
    site.shutdown()
    site.server_close()
    assert [(list(order.files), order.feeds) for order in orders] == [
        ([], [url]),
        ([str(broken)], []),
        ([str(broken)], [url]),
    ]
    assert "--date-order" in dg.refreshes()["errors"][0][0]
    assert dg.cypher("MATCH (a:Article) RETURN a.title AS title")["title"].tolist() == ["Arvo Inc rises"]


def hang(*_):
    time.sleep(3600)


def with_a_hanging_job(home, server, order, skipped):
    from dealgraph.jobs.refresh import JOBS

    mass = JOBS["mass"]
    JOBS.clear()
    JOBS.update(prices=replace(mass, name="prices", run=hang), mass=mass)
    return scheduled_refresh(home, server, order, skipped)


@pytest.mark.embedded
def test_a_job_that_hangs_is_stopped_and_later_ones_go_on(dg, write):
    dg.ingest(write("c.csv", "name,categories\nArvo,Robots\nBrio,Robots\nCade,Farming\n"))
    dg.refresh("mass")  # so that only the job that hangs comes near the limit
    workspace = configure(dg.graph.workspace, "job_minutes = 0.05")
    Scheduler(workspace, partial(with_a_hanging_job, workspace.home, dg.graph.server)).tick(MONDAY)
    steps = refresh_log.read_records(workspace)[0]["steps"]
    assert [(step["name"], step["status"]) for step in steps] == [("prices", "failed"), ("mass", "unchanged")]
    shown = dg.status().query("section == 'refreshes'").iloc[0]
    assert (shown["status"], shown["trigger"]) == ("failed", "schedule")
    assert "prices: Stopped at its limit" in shown["errors"][0]
    dg.ingest(write("more.csv", "name,categories\nDune,Farming\n"))  # the lock is free
    assert dg.refresh("mass")["status"].tolist() == ["published"]


def crashing_work(skipped):
    """Yield a step whose process is killed, one that raises, and one that never ends."""
    for name, step in {"killed": lambda: os.kill(os.getpid(), signal.SIGKILL), "faulty": lambda: 1 / 0}.items():
        if name not in skipped:
            yield name
            step()
    yield "endless"
    hang()


def test_crashes_are_logged_and_shutting_down_interrupts(tmp_path):
    workspace, stopping = Workspace(tmp_path), threading.Event()

    def refresh():
        with pytest.raises(Stopped), refresh_log.record_refresh(workspace, "schedule") as entry:
            supervise(crashing_work, entry, 600, stopping)

    with ThreadPoolExecutor() as pool:
        running = pool.submit(refresh)
        until(lambda: [entry["doing"] for entry in refresh_log.read_records(workspace)] == ["endless"])
        stopping.set()
        running.result()
    (entry,) = refresh_log.read_records(workspace)
    assert entry["status"] == "interrupted"
    killed, faulty = (step["notes"][0] for step in entry["steps"])
    assert "status -9" in killed
    assert "ZeroDivisionError" in faulty


def work_that_never_skips(_):
    yield "faulty"
    raise OSError("It failed again.")


def test_a_step_that_fails_twice_ends_the_refresh(tmp_path):
    with refresh_log.record_refresh(Workspace(tmp_path), "schedule") as record:
        supervise(work_that_never_skips, record, 600, threading.Event())
    assert [(step.name, step.status) for step in record.steps] == [("faulty", "failed")] * 2


def test_a_refresh_whose_state_cannot_be_saved_is_repeated_only_on_schedule(tmp_path, orders, monkeypatch):
    def full_disk(*_):
        raise OSError("No space left on device")

    scheduler = Scheduler(configure(Workspace(tmp_path / "home"), "cron = '0 6 * * *'"), lambda *_: [])
    with monkeypatch.context() as patch:
        patch.setattr(service, "write_json", full_disk)
        with pytest.raises(OSError, match="No space"):
            scheduler.tick(MONDAY)
        scheduler.tick(MONDAY + timedelta(seconds=1))
    assert len(orders) == 1
    scheduler.tick(MONDAY + timedelta(days=1))
    assert len(orders) == 2
    assert (tmp_path / "home/scheduler.json").exists()


def test_a_dropped_file_changes_the_answers_while_readers_see_only_whole_runs(market):
    home = configure(market.graph.workspace, "cron = []\nsettle_seconds = 0.1").home
    with served(market) as client, ThreadPoolExecutor() as pool:

        def over_http():
            page = client.get("/api/targets", params={"names": "Arvo", "model": "mass"}).raise_for_status().json()
            return [(row["target"], row["score"], row["as_of"]) for row in page["rows"]]

        def in_python():
            rows = market.targets("Arvo", model="mass").to_dict("records")
            return [(row["target"], row["score"], str(row["as_of"])) for row in rows]

        def poll(ask):
            seen = []
            while not finished.wait(0.1):
                seen.append(ask())
            return seen

        def ended():
            return [row for row in client.get("/api/refreshes").json()["rows"][:-1] if row["status"] != "running"]

        old, finished = over_http(), threading.Event()
        readers = [pool.submit(poll, ask) for ask in (over_http, in_python)]
        try:
            (home / "inbox/late.csv").write_text("id,assignees,date,codes\nP8,Hale,2014-02-01,B25J 9/16;H01M 4/00\n")
            (entry,) = until(lambda: time.sleep(0.2) or ended())
        finally:
            finished.set()
        new = over_http()
        assert (entry["trigger"], entry["status"]) == ("folder", "done")
        assert "Hale" in [name for name, *_ in new] and "Hale" not in [name for name, *_ in old]
        for reader in readers:
            seen = reader.result()
            assert seen == [old] * seen.count(old) + [new] * seen.count(new)
        assert client.get("/api/schedule").json()["rows"][0]["folders"] == [str(home / "inbox")]
