"""URLs and presets load by each service's rules, and a failure loses nothing. Only a local server is ever asked."""

import gzip
import json
import tempfile
from datetime import UTC, date, datetime
from email.utils import formatdate
from itertools import pairwise
from urllib.parse import urlsplit

import httpx
import pytest
from local_services import CONTACT, Clock, Reply, Services
from support import FIXTURES, cli_for, openapi_of, zipped

from dealgraph.errors import InputError
from dealgraph.graph import schema
from dealgraph.ingest import limits
from dealgraph.ingest.facts.graph_tables import build_fact_tables
from dealgraph.ingest.fetching import client
from dealgraph.ingest.fetching.presets import PRESETS, find_presets
from dealgraph.ingest.files import input_files
from dealgraph.ingest.formats import feeds
from dealgraph.ingest.ledger.manifest import Ledger
from dealgraph.ingest.loading import forget_restore
from dealgraph.ingest.loading.loader import Loader
from dealgraph.ingest.read_options import ReadOptions
from dealgraph.jobs import remote_sources
from dealgraph.jobs.scheduler import refresh_steps
from dealgraph.jobs.scheduler.schedule import Schedule
from dealgraph.jobs.scheduler.service import SourcesToLoad
from dealgraph.workspace.folder import Workspace

DEALS = b"acquirer,target,date,price\nArvo,Brio,2020-01-05,12000000\n"
MORE_DEALS = DEALS + b"Arvo,Cade,2021-01-05,34000000\n"
TICKERS = "/www.sec.gov/files/company_tickers.json"
FACTS = "/data.sec.gov/api/xbrl/companyfacts/CIK{:010}.json"
SPARQL = "/query.wikidata.org/sparql"


@pytest.fixture
def site(monkeypatch, tmp_path):
    """Start the local server. A request for any other address fails before it is sent."""
    clock = Clock()
    server = Services(clock)
    send = httpx.HTTPTransport.handle_request

    def send_only_here(transport, request):
        assert str(request.url.copy_with(userinfo=b"")).startswith(f"{server.url}/"), request.url
        return send(transport, request)

    monkeypatch.setattr(httpx.HTTPTransport, "handle_request", send_only_here)
    monkeypatch.setattr(client, "time", clock)
    monkeypatch.setattr(remote_sources, "time", clock)
    downloads = tmp_path / "downloads"
    downloads.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(downloads))
    yield server
    server.shutdown()
    server.server_close()
    assert not list(downloads.glob("dealgraph-*"))


class User:
    """A user loads URLs and presets into a workspace with no database."""

    def __init__(self, workspace, site):
        self.workspace = workspace
        Ledger.open(workspace)
        self.configure(site.settings())

    def configure(self, text):
        (self.workspace.home / "dealgraph.toml").write_text(text)

    @property
    def ledger(self):
        return Ledger.open(self.workspace)

    def load(self, *names, replace=False, **options):
        urls, presets = [n for n in names if "://" in n], find_presets(n for n in names if "://" not in n)
        with remote_sources.sources_to_load(self.workspace, urls, presets, **options) as sources:
            return Loader(self.ledger, ReadOptions(), remove_missing=replace).load(sources)

    def statuses(self, *names, **options):
        return [result.status for result in self.load(*names, **options)]

    def error(self, *names, **options):
        """Return why a load fails, and check that it changes nothing."""
        before = self.ledger.sources
        [result] = self.load(*names, **options)
        assert (result.status, self.ledger.sources) == ("failed", before)
        return result.notes[0]

    def rows(self, element, *columns):
        return sorted(build_fact_tables(self.ledger)[element].select(columns).rows(), key=str)


@pytest.fixture
def user(site, tmp_path):
    return User(Workspace(tmp_path / "home"), site)


def add_filers(site, count, revenue=100):
    listed = [{"cik_str": cik, "ticker": f"T{cik}", "title": f"Firm {cik} Inc"} for cik in range(1, count + 1)]
    listed.insert(1, listed[0] | {"ticker": "T1-B"})
    site.files[TICKERS] = json.dumps(dict(enumerate(listed))).encode()
    year = {"start": "2020-01-01", "end": "2020-12-31", "val": revenue, "fy": 2020, "form": "10-K"}
    facts = {"us-gaap": {"Revenues": {"units": {"USD": [year | {"filed": "2021-02-01"}]}}}}
    for cik in range(1, count + 1):
        content = {"cik": cik, "entityName": f"Firm {cik} Inc", "facts": facts}
        site.files[FACTS.format(cik)] = json.dumps(content).encode()


def wikidata_deal(number, year, **details):
    entity = "http://www.wikidata.org/entity/Q"
    deal = {"acquirer": f"{entity}1", "acquirerLabel": "Arvo", "target": f"{entity}{number}"}
    return deal | {"targetLabel": f"Firm {number}", "date": f"{year}-03-04T00:00:00Z", "precision": "11"} | details


def test_a_table_at_a_url_is_updated_and_downloaded_only_when_it_changes(user, site):
    url = site.url.replace("//", "//jane:SECRET@") + "/export?key=SECRET"
    results = []
    for site.files["/export"] in (DEALS, DEALS, MORE_DEALS):
        results += user.load(url)
    assert [result.status for result in results] == ["loaded", "unchanged", "replaced"]
    assert [request.status for request in site.requests] == [200, 304, 200]
    assert user.rows(schema.ACQUIRED, "price") == [(12e6,), (34e6,)]
    assert "SECRET" not in str([*results, *user.load(url + "2")])
    assert not forget_restore.forget(user.ledger, results[0].source).ledger.sources


def stored_secrets(user):
    """Return the names of the workspace's files that hold the secret."""
    return [path.name for path in user.workspace.home.rglob("*") if path.is_file() and b"SECRET" in path.read_bytes()]


def test_urls_that_differ_in_their_query_are_two_sources_and_no_secret_is_stored(user, site):
    url = site.url.replace("//", "//jane:SECRET@") + "/export?key=SECRET"
    for site.files["/export"], year in ((DEALS, 1), (MORE_DEALS, 2)):
        assert user.statuses(f"{url}&year={year}") == ["loaded"]
    assert user.statuses(f"{url}&year=2".replace(":SECRET", ":RENEWED")) == ["unchanged"]
    assert (len(user.ledger.sources), site.requests[-1].status, stored_secrets(user)) == (2, 304, [])


def test_a_secret_that_was_stored_before_is_erased_and_its_source_still_updated(user, site):
    url = f"{site.url}/export?key=SECRET"
    site.files["/export"] = DEALS
    user.load(url)
    manifest = user.workspace.manifest.read()
    manifest["sources"][0]["path"] = url
    user.workspace.manifest.write(manifest)
    assert (user.statuses(url), stored_secrets(user)) == (["unchanged"], [])
    site.files["/export"] = MORE_DEALS
    assert user.statuses(url) == ["replaced"]


@pytest.mark.parametrize("password", ["SECRET/1", "SECRET#1", "SECRET?1"])
def test_a_password_that_breaks_its_url_is_not_shown(user, site, password):
    [result] = user.load(site.url.replace("//", f"//jane:{password}@") + "/export")
    assert (result.status, "SECRET" in str(result)) == ("failed", False)


def test_a_feed_that_repeats_its_own_url_does_not_give_the_secret_to_its_stories(write):
    entry = "<entry><id>1</id><title>Arvo grows</title></entry>"
    feed = f'<feed xmlns="http://www.w3.org/2005/Atom"><id>https://wire.example/?key=SECRET</id>{entry}</feed>'
    [batch] = feeds.read(input_files.from_path(write("feed.xml", feed)))
    assert "SECRET" not in str(batch.frame.rows())


def test_each_member_of_an_archive_at_a_url_is_a_source(user, site):
    site.files["/all.zip"] = zipped({"deals.csv.gz": gzip.compress(DEALS), "firms.csv": "name,country\nDune,FR\n"})
    names = [result.source.partition("/")[2] for result in user.load(f"{site.url}/all.zip")]
    assert names == ["all.zip/deals.csv.gz", "all.zip/firms.csv"]
    assert user.statuses(f"{site.url}/all.zip") == ["unchanged"] * 2
    assert site.requests[-1].status == 304


def test_a_web_page_is_a_story_unless_it_stands_in_for_a_table_or_a_feed(user, site):
    page = b"<html><title>Arvo Inc grows</title><body><p>Arvo Inc said that its sales rose.</p></body></html>"
    site.files = {"/2018/11/09/arvo": page, "/2018/11/09/deals": DEALS}
    assert user.statuses(f"{site.url}/2018/11/09/arvo", f"{site.url}/2018/11/09/deals") == ["loaded"] * 2
    assert user.rows(schema.ARTICLE, "published") == [(date(2018, 11, 9),)]
    site.files["/2018/11/09/deals"] = page
    assert "login" in user.error(f"{site.url}/2018/11/09/deals")


@pytest.mark.parametrize(
    ("reply", "message", "attempts"),
    [
        (Reply(MORE_DEALS, cut=50), "broke off", 3),
        (Reply(gzip.compress(MORE_DEALS), 200, {"Content-Encoding": "gzip"}, 55, states_length=False), "cut off", 3),
        (Reply(MORE_DEALS[:50], 206), "206", 1),
        (Reply(b""), "", 1),
        (Reply(status=503), "503", 3),
        (Reply(status=404), "404", 1),
        (Reply(headers={"Content-Length": 2**40}), "larger than the limit", 1),
        (Reply(DEALS * 100, states_length=False), "larger than the limit", 1),
        (Reply(gzip.compress(DEALS * 100), headers={"Content-Encoding": "gzip"}), "larger than the limit", 1),
    ],
    ids=range(9),
)
def test_a_failed_download_changes_nothing_even_with_replace(user, site, monkeypatch, reply, message, attempts):
    monkeypatch.setattr(limits, "DOWNLOAD_BYTES", 2000)
    site.files["/deals.csv"] = MORE_DEALS
    user.load(f"{site.url}/deals.csv")
    site.files["/deals.csv"] = reply
    assert message in user.error(f"{site.url}/deals.csv", replace=True)
    assert len(site.requests) == 1 + attempts


@pytest.mark.parametrize("as_date", [False, True])
def test_a_retry_waits_as_long_as_the_server_asks(user, site, as_date):
    pause = formatdate(site.clock.now + 32, usegmt=True) if as_date else 30
    site.first["/deals.csv"] = [Reply(status=429, headers={"Retry-After": pause}), Reply(DEALS, cut=9)]
    site.files["/deals.csv"] = DEALS
    assert user.statuses(f"{site.url}/deals.csv") == ["loaded"]
    assert 20 < site.requests[1].time - site.requests[0].time < 35


@pytest.mark.parametrize("name", ["sec-tickers", "wikidata", "https://www.sec.gov/cgi-bin/browse-edgar?output=atom"])
def test_a_service_that_wants_a_contact_is_not_asked_without_one(user, site, name):
    user.configure(site.settings(contact="Jane"))
    assert "name and email address" in user.error(name)
    assert not site.requests


def test_a_contact_is_sent_as_one_line_of_ascii(user, site):
    add_filers(site, 1)
    assert user.statuses("sec-tickers", contact="Zoë\r\nDoe zoe@example.com") == ["loaded"]
    assert site.requests[0].headers["User-Agent"].startswith("Zoe Doe zoe@example.com dealgraph/")


def test_the_facts_of_many_filers_are_one_source_and_come_at_the_allowed_rate(user, site):
    add_filers(site, 30)
    del site.files[FACTS.format(2)]
    site.files[FACTS.format(3)] = b"{}"
    tickers, facts = user.load("sec", top=25)
    assert (tickers.loaded, facts.loaded, len(user.ledger.sources)) == (31, 23, 2)
    assert "no annual accounts of 2 companies (T2, T3)" in facts.notes[-2]
    assert "first 25 of the SEC's 30" in facts.notes[-1]
    assert min(later.time - earlier.time for earlier, later in pairwise(site.requests)) >= 0.1
    assert len(user.rows(schema.COMPANY, "id")) == 30
    assert user.statuses("sec-facts", top=25) == ["unchanged"]
    assert "no ticker 'NONE'" in user.error("sec-facts", companies=["NONE"])


@pytest.mark.parametrize("path", sorted(FIXTURES.rglob("sec-*-revenue.json")), ids=lambda path: path.name)
def test_fetched_facts_give_the_same_accounts_as_their_file(user, site, path):
    add_filers(site, 1)
    site.files[FACTS.format(1)] = site.files["/facts.json"] = path.read_bytes()
    user.load("sec-facts", f"{site.url}/facts.json")
    fetched, from_file = (user.ledger.scan(source, "financials").collect() for source in user.ledger.sources)
    assert fetched.equals(from_file)


def test_a_block_by_the_sec_keeps_what_arrived_and_is_sat_out(user, site):
    add_filers(site, 6)
    user.load("sec-facts", companies=["t1.b", "2", "T4"])
    site.first[FACTS.format(4)] = [Reply(status=403)]
    kept, failed = user.load("sec-facts")
    assert (kept.status, failed.status, site.requests[-1].status) == ("extended", "failed", 403)
    assert "3 companies (T4, T5, T6) did not arrive" in failed.notes[0]
    assert len(user.rows(schema.REPORTED, "start")) == 4
    asked = len(site.requests)
    assert "Try again in 10 minutes" in user.error("sec-tickers")
    assert len(site.requests) == asked
    site.clock.sleep(600)
    site.first[FACTS.format(4)] = [Reply(b'{"cik": 4, "entityN')]
    assert "--replace needs all of it" in user.error("sec-facts", replace=True)
    assert user.statuses("sec-facts") == ["replaced"]


def test_wikidata_gives_prices_countries_and_descriptions(user, site):
    details = {"price": "635000000", "currency": "EUR", "targetCountry": "FR", "acquirerCountry": "GB|NL"}
    details |= {"targetDescription": "maker of robots", "industries": "software|robots", "precision": "9"}
    site.deals = [wikidata_deal(2, 2012, **details), wikidata_deal(3, 2015, targetLabel="")]
    [result] = user.load("wikidata")
    assert result.first_rejects == ["row 3: the target has no name in English"]
    assert not result.notes
    assert user.rows(schema.ACQUIRED, "date", "price", "currency") == [(date(2012, 12, 31), 635e6, "EUR")]
    assert user.rows(schema.COMPANY, "name", "country", "description") == [
        ("Arvo", None, None),
        ("Firm 2", "FRA", "maker of robots"),
    ]
    site.deals[0]["industries"] = "robots|software"
    site.deals.reverse()
    assert user.statuses("wikidata") == ["unchanged"]


def test_wikidata_is_asked_for_fewer_years_when_it_runs_out_of_time(user, site):
    years = [1900, 1989, 1990, *range(2004, datetime.now(UTC).year)]
    site.deals = [wikidata_deal(number, year) for number, year in enumerate(years, 2)]
    site.deals_a_query = 2
    site.first[SPARQL] = [Reply(status=429)]
    assert user.load("wikidata")[0].loaded == len(years)
    assert site.requests[1].time - site.requests[0].time >= 60
    site.deals += [wikidata_deal(number, 2015) for number in (101, 102)]
    assert "ran out of time on the deals of 2015" in user.error("wikidata")


def test_one_feed_that_fails_leaves_the_others_loaded(user, site):
    for preset in find_presets(["news"]):
        url = urlsplit(preset.url)
        item = f"<item><title>Arvo Inc talks to {preset.name}</title><pubDate>2020-01-05</pubDate></item>"
        site.files[f"/{url.netloc}{url.path}"] = f"<rss><channel>{item}</channel></rss>".encode()
    site.files["/feed.businesswire.com/rss/home/"] = b"<html><time datetime='2020-01-05'/><p>No robots</p></html>"
    assert user.statuses("news", "techcrunch") == ["failed", "loaded", "loaded", "loaded"]
    assert not any(CONTACT in request.headers["User-Agent"] for request in site.requests)


def test_a_feed_without_stories_is_no_failure_unless_it_is_cut_off(user, site):
    url = f"{site.url}/rss"
    story = b"<item><title>Arvo Inc rose</title><pubDate>2020-01-05</pubDate></item>"
    for items, status in ((b"", "unchanged"), (story, "loaded"), (b"", "unchanged")):
        site.files["/rss"] = b"<rss><channel>%s</channel></rss>" % items
        assert user.statuses(url, replace=True) == [status]
    assert user.rows(schema.COMPANY, "name") == [("Arvo Inc",)]
    site.files["/cut"] = b"<rss><channel>"
    assert "no rows" in user.error(f"{site.url}/cut")


def test_no_route_takes_an_address_or_a_path(tmp_path):
    described = openapi_of(tmp_path)
    methods = [method for route in described["paths"].values() for method in route.values()]
    parameters = {parameter["name"] for method in methods for parameter in method.get("parameters", ())}
    bodies = [body for name, body in described["components"]["schemas"].items() if name.endswith("Arguments")]
    fields = {field for body in bodies for field in body["properties"]}
    assert "files" in fields
    assert not (parameters | fields) & {"url", "path", "paths", "cluster", "report", "output"}
    assert "sources" not in parameters
    assert [body["title"] for body in bodies if "sources" in body["properties"]] == ["FetchArguments"]


def test_fetch_takes_only_the_names_of_free_sources(dg, site):
    with pytest.raises(InputError, match="is no free source"):
        dg.fetch(f"{site.url}/rss")


def test_a_mistyped_preset_is_named_with_the_choices(user):
    user.configure("[schedule]\nfetch = 'edgar'")
    with pytest.raises(InputError, match=r"\[schedule\] fetch: 'edgar' is no free source.*sec-tickers"):
        Schedule.load(user.workspace)


@pytest.mark.embedded
def test_the_command_and_the_schedule_fetch_presets(dg, server, site):
    add_filers(site, 2)
    user = User(dg.graph.workspace, site)
    user.configure(site.settings() + "[schedule]\nfetch = ['sec', 'wikidata']")
    printed = cli_for(dg, server)("fetch", "sec", "--company", "T2").stdout
    assert "financials" in printed
    assert dg.accounts("T2")["revenue"].tolist() == [100]

    def hosts_asked_by_schedule():
        site.requests.clear()
        refresh_steps._ingest(dg.graph, SourcesToLoad({}, [], Schedule.load(user.workspace).presets))
        return {request.path.split("/")[1] for request in site.requests}

    assert hosts_asked_by_schedule() == {"www.sec.gov", "data.sec.gov", "query.wikidata.org"}
    site.deals = [wikidata_deal(2, 2012)]
    assert hosts_asked_by_schedule() == {"query.wikidata.org"}  # it had failed
    site.clock.sleep(PRESETS["sec-tickers"].repeat_hours * 3600)
    assert hosts_asked_by_schedule() == {"www.sec.gov"}
    assert dg.fetch("wikidata")["status"].tolist() == ["unchanged"]
