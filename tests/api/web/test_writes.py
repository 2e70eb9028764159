"""Writes over HTTP are the commands' own operations, under the rules of access."""

import shutil
import signal
import socket
import subprocess
from contextlib import ExitStack, contextmanager
from types import SimpleNamespace

import httpx
import pytest
import uvicorn
from browsing import api_rows, button, card, checked_page
from playwright.sync_api import expect
from serving import served, until
from starlette.testclient import TestClient

from dealgraph import DealGraph
from dealgraph.api.web import app, os_user_check
from dealgraph.api.web.access import MAX_UPLOAD_BYTES
from dealgraph.api.web.server import ServerOptions, choose_access, serve
from dealgraph.errors import InputError

DEALS = "acquirer,target,date,price\nArvo,Brio,2013-03-05,5000000\nArvo,Cade,someday,1\n"
TOKEN = "only-for-this-test"
NGINX = """
daemon off; master_process off; pid {folder}/pid; error_log {folder}/log; events {{}}
http {{
  access_log off; client_body_temp_path {folder}; proxy_temp_path {folder}; client_max_body_size 1g;
  fastcgi_temp_path {folder}; uwsgi_temp_path {folder}; scgi_temp_path {folder};
  server {{
    listen 127.0.0.1:{port};
    location /deals/ {{ proxy_pass {upstream}/; proxy_set_header X-Forwarded-For $remote_addr; }}
  }}
}}"""


@contextmanager
def in_process(dg, token=None, checks_accounts=True, **options):
    """Yield a client of the application, and the rules of access that `serve` would give it."""
    access = choose_access(ServerOptions("127.0.0.1", 0, **options), token, checks_accounts)
    with ExitStack() as cleanup:
        yield cleanup.enter_context(TestClient(app.create(dg.reader, access, cleanup), "http://localhost")), access


def finish(client, response):
    """Return a task once it has ended."""
    while response.status_code == 202:
        response = client.get(f"api/tasks/{response.json()['id']}")
    return response.raise_for_status().json()


def run(client, operation, **arguments):
    return finish(client, client.post(f"api/{operation}", json=arguments))


def test_a_file_is_uploaded_loaded_corrected_and_forgotten(dg):
    with in_process(dg) as (client, _):
        client.put("/api/uploads/my deals.csv", content=DEALS).raise_for_status()
        [loaded] = run(client, "ingest", files=["my deals.csv"])["rows"]
        assert (loaded["source"], loaded["loaded"], loaded["headers"][0]) == ("uploads/my deals.csv", 1, "acquirer")
        [reject] = api_rows(client, "rejects")
        assert (reject["row"], "someday" in reject["reason"]) == (3, True)
        [cited, *_] = api_rows(client, "origin", origin="the purchase by Arvo: uploads/my deals.csv:2")
        assert (cited["acquirer"], cited["target"], cited["price"]) == ("Arvo", "Brio", 5e6)

        with dg.graph.workspace.writing():
            correcting = client.post("/api/correct_deal", json={"acquirer": "Arvo", "target": "Brio", "price": 7})
            queued = client.post("/api/refresh", json={}).json()
            until(lambda: "Waiting for another" in (api_rows(client, "tasks")[1]["doing"] or ""))
            assert (queued["state"], "Waiting for an earlier" in queued["doing"]) == ("waiting", True)
            assert client.delete(f"/api/tasks/{queued['id']}").json()["state"] == "stopped"
            assert run(client, "watch", names=["Arvo"])["state"] == "done"
        assert finish(client, correcting)["state"] == "done"
        assert dg.deals("Arvo")["price"].tolist() == [7]
        failed = run(client, "watch", names=["Nobody"])
        assert (failed["state"], "Nobody" in failed["errors"][0]) == ("failed", True)

        assert api_rows(client, "uploads") == [{"file": "my deals.csv", "bytes": len(DEALS), "loaded": True}]
        assert run(client, "forget", source="uploads/my deals.csv")["state"] == "done"
        assert api_rows(client, "sources") == api_rows(client, "uploads") == []


@pytest.fixture
def unopened(tmp_path):
    """This workspace never starts its database."""
    with DealGraph(tmp_path / "home") as dg:
        yield dg


def test_no_request_names_a_path_or_a_url(unopened, write):
    outside = write("deals.csv", DEALS)
    with in_process(unopened) as (client, _):
        for name in ("..%2Fx.csv", "%2E%2E", ".hidden", "a%5Cb.csv", "c:x.csv", "x" * 201, "a%00.csv"):
            assert client.put(f"/api/uploads/{name}", content=DEALS).status_code in (404, 422), name
        for route, arguments in [
            ("ingest", {"files": [str(outside)]}),
            ("ingest", {"files": ["../../in/deals.csv"]}),
            ("ingest", {"files": ["http://localhost/deals.csv"]}),
            ("ingest", {"files": ["never-uploaded.csv"]}),
            ("ingest", {"paths": [str(outside)]}),
            ("forget", {"source": "/"}),
            ("refresh", {"cluster": "tcp://localhost:1"}),
        ]:
            assert client.post(f"/api/{route}", json=arguments).status_code == 422, arguments
        too_large = client.put("/api/uploads/a.csv", headers={"content-length": str(MAX_UPLOAD_BYTES + 1)})
        assert (too_large.status_code, f"{MAX_UPLOAD_BYTES:,}" in too_large.text) == (413, True)
        assert client.put("/api/uploads/a.csv", content=b"x" * 2_000_000).status_code == 204
        assert api_rows(client, "tasks") == []
    assert [path.name for path in unopened.graph.workspace.uploads.iterdir()] == ["a.csv"]


@pytest.mark.parametrize(
    ("options", "headers", "status"),
    [
        ({}, {}, 204),
        ({}, {"origin": "http://localhost"}, 204),
        ({}, {"origin": "http://localhost:3000"}, 403),
        ({}, {"origin": "null"}, 403),
        ({}, {"sec-fetch-site": "same-site"}, 403),
        ({}, {"host": "rebound.example"}, 400),
        ({}, {"x-forwarded-for": "192.0.2.1"}, 403),
        ({"read_only": True}, {}, 403),
        ({"token": TOKEN}, {"authorization": f"Bearer {TOKEN}"}, 403),
        ({"token": TOKEN, "allow_writes": True}, {}, 401),
        ({"token": TOKEN, "allow_writes": True}, {"authorization": f"Bearer {TOKEN}"}, 204),
        ({"checks_accounts": False}, {}, 401),
        ({"checks_accounts": False, "allow_writes": True}, {"authorization": "Bearer guess"}, 401),
    ],
)
def test_who_may_write(unopened, options, headers, status):
    with in_process(unopened, **options) as (client, _):
        assert client.put("/api/uploads/a.csv", content=DEALS, headers=headers).status_code == status
        if status != 204:
            assert client.post("/api/refresh", json={}, headers=headers).status_code == status
            assert client.delete("/api/tasks/1", headers=headers).status_code == status
    assert (unopened.graph.workspace.uploads / "a.csv").exists() == (status == 204)


@pytest.mark.parametrize(("read_only", "status_of_write"), [(False, 204), (True, 403)])
def test_off_linux_all_data_needs_the_token_that_serve_prints(unopened, monkeypatch, read_only, status_of_write):
    monkeypatch.delenv("DEALGRAPH_TOKEN", raising=False)
    monkeypatch.setattr(os_user_check, "sys", SimpleNamespace(platform="darwin"))
    monkeypatch.setattr(unopened.reader, "open_context", lambda: None)
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    said, tokens = [], []

    def use(running, _listeners):
        tokens.append(token := said[-1].split()[-1])
        with TestClient(running.config.app, "http://localhost") as client:
            for headers in ({}, {"authorization": "Bearer guess"}):
                for route in ("sources", "uploads", "access", "download/buyers.csv"):
                    assert client.get(f"/api/{route}", headers=headers).status_code == 401
                assert client.post("/api/cypher", json={"query": "RETURN 1"}, headers=headers).status_code == 401
            assert token not in client.get("/").raise_for_status().text + client.get("/openapi.json").text
            client.headers["authorization"] = f"Bearer {token}"
            assert client.get("/api/uploads").status_code == 200
            assert client.put("/api/uploads/a.csv", content=DEALS).status_code == status_of_write

    monkeypatch.setattr(uvicorn.Server, "run", use)
    for _ in range(2):
        serve(unopened.reader, ServerOptions("127.0.0.1", 0, scheduled=False, read_only=read_only), None, said.append)
    assert len(set(tokens)) == 2


def test_a_server_cannot_both_refuse_and_allow_writes():
    with pytest.raises(InputError, match="contradict"):
        choose_access(ServerOptions("127.0.0.1", 0, read_only=True, allow_writes=True), None, True)


@contextmanager
def behind_nginx(upstream, folder):
    """Yield a client of a reverse proxy that serves `upstream` under /deals/."""
    if not (program := shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")):
        pytest.skip("nginx is not installed")
    with socket.create_server(("127.0.0.1", 0)) as unused:
        port = unused.getsockname()[1]
    (folder / "nginx.conf").write_text(NGINX.format(folder=folder, port=port, upstream=upstream))
    with subprocess.Popen([program, "-c", folder / "nginx.conf", "-e", folder / "log"]) as nginx:
        try:
            until(lambda: (folder / "pid").exists() or nginx.poll() is not None)
            with httpx.Client(base_url=f"http://127.0.0.1:{port}/deals/", timeout=60, trust_env=False) as client:
                yield client
        finally:
            nginx.terminate()


@pytest.mark.embedded
def test_the_browser_reads_and_writes_behind_a_reverse_proxy_with_a_token(chromium, fictional, tmp_path):
    with (
        served(fictional, "--no-schedule", "--allow-writes", DEALGRAPH_TOKEN=TOKEN) as direct,
        behind_nginx(direct.base_url, tmp_path) as client,
        checked_page(chromium, client, allowed=["status of 401"]) as page,
    ):
        for given, status in {"": 401, f"Bearer {TOKEN}x": 401, f"Bearer {TOKEN}": 200}.items():
            assert client.get("api/sources", headers={"authorization": given}).status_code == status
        assert client.post("api/cypher", json={"query": "RETURN 1"}).status_code == 401
        assert client.get("api/health").json()["status"] == "ok"

        page.goto("#/data")
        for typed, said in {"пароль": "only ASCII", "a-wrong-token": "not this server's token"}.items():
            page.get_by_label("DEALGRAPH_TOKEN").fill(typed)
            page.keyboard.press("Enter")
            expect(page.get_by_role("alert")).to_contain_text(said)
            page.keyboard.press("Escape")
        page.get_by_label("DEALGRAPH_TOKEN").fill(TOKEN)
        page.keyboard.press("Enter")
        expect(card(page, "Sources")).to_contain_text("files/deals.csv")
        page.get_by_label("Add files").set_input_files(
            {"name": "x.csv", "mimeType": "text/csv", "buffer": DEALS.encode()}
        )
        expect(card(page, "x.csv")).to_contain_text("Deals: 1 row, and 1 rejected")
        with page.expect_response(lambda response: response.request.method == "DELETE"):
            button(card(page, "x.csv"), "Discard").click()
    assert not list(fictional.graph.workspace.uploads.iterdir())


def test_a_proxy_gets_no_data_without_a_token(unopened):
    with in_process(unopened) as (client, _):
        refused = client.get("/api/sources", headers={"x-forwarded-for": "192.0.2.1"})
    assert (refused.status_code, "DEALGRAPH_TOKEN" in refused.json()["error"]) == (403, True)
