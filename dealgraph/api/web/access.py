"""This module decides who may read and who may write, and sets the headers that let a page run only our own scripts."""

import base64
import hashlib
import hmac
import ipaddress
import re
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

STATIC = Path(__file__).parent / "static"
MAX_BODY_BYTES = 1_000_000
MAX_UPLOAD_BYTES = 2**30
HEALTH = "/api/health"
_UPLOADS = "/api/uploads/"
_READING_POSTS = ("/api/cypher",)
_PROXY_HEADERS = ("forwarded", "via", "x-forwarded-for", "x-forwarded-host", "x-forwarded-proto", "x-real-ip")


@dataclass(frozen=True)
class Access:
    """These are a server's rules of access. By default it only reads."""

    token: str | None = None  # Every route that gives data needs it.
    why_read_only: str | None = "This server only reads."  # This is None if it takes writes.


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def refusal(status: int, message: str) -> Response:
    return JSONResponse({"error": message}, status, {"www-authenticate": "Bearer"} if status == 401 else None)


class AccessMiddleware:
    """This middleware refuses the requests that may not be answered.

    With no token, only this machine's own names are answered, since a site can point its name at loopback.
    With a token, any name is answered, and every route that gives data needs the token.
    """

    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app = app
        self._access = access
        self._headers = _security_headers()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                present = {name for name, _ in message["headers"]}
                message["headers"] = [*message["headers"], *(pair for pair in self._headers if pair[0] not in present)]
            await send(message)

        refused = None
        if scope["type"] == "http":
            path = scope["path"].removeprefix(scope.get("root_path", ""))
            refused = self._refused(scope["method"], path, Headers(scope=scope))
        await (refused or self._app)(scope, receive, with_headers)

    def _refused(self, method: str, path: str, headers: Headers) -> Response | None:
        token = self._access.token
        if not token and not _names_loopback(headers.get("host", "")):
            return refusal(400, "The Host header must be localhost or a loopback address, unless there is a token.")
        if "transfer-encoding" in headers:
            return refusal(411, "A request's body needs a Content-Length.")
        limit = MAX_UPLOAD_BYTES if method == "PUT" and path.startswith(_UPLOADS) else MAX_BODY_BYTES
        if int(headers.get("content-length", 0)) > limit:
            return refusal(413, f"The request is larger than the limit of {limit:,} bytes.")
        only_reads = method in ("GET", "HEAD") or path in _READING_POSTS
        if not path.startswith("/api/") or (path == HEALTH and only_reads):
            return None
        if headers.get("sec-fetch-site") in ("cross-site", "same-site"):
            return refusal(403, "Pages of other sites may not call this API.")
        if not token and any(name in headers for name in _PROXY_HEADERS):
            return refusal(403, "A server behind a proxy needs DEALGRAPH_TOKEN, and --allow-writes to take writes.")
        if token and not _has_bearer_token(headers, token):
            return refusal(401, "This server needs its token, as `Authorization: Bearer TOKEN`.")
        return None if only_reads else self._refused_write(headers)

    def _refused_write(self, headers: Headers) -> Response | None:
        access = self._access
        if access.why_read_only:
            return refusal(403, access.why_read_only)
        if access.token:  # No other site's page can know it.
            return None
        if headers.get("origin") not in (None, f"http://{headers['host']}"):
            return refusal(403, "Pages of other sites may not call this API.")
        return None


def _has_bearer_token(headers: Headers, token: str) -> bool:
    scheme, _, given = headers.get("authorization", "").encode("latin-1").partition(b" ")
    return scheme.lower() == b"bearer" and hmac.compare_digest(given, token.encode())


def _names_loopback(header: str) -> bool:
    try:
        return "@" not in header and is_loopback(urlsplit(f"//{header}").hostname or "")
    except ValueError:
        return False


def _security_headers() -> list[tuple[bytes, bytes]]:
    """Return the headers of every response. The page's import map must be inline, so its hash is allowed."""
    [import_map] = re.findall(r'"importmap">(.*?)</script>', (STATIC / "index.html").read_text("utf-8"), re.DOTALL)
    digest = base64.b64encode(hashlib.sha256(import_map.encode()).digest()).decode()
    policy = (
        f"default-src 'none'; script-src 'self' 'sha256-{digest}'; style-src 'self'; font-src 'self'; "
        "img-src 'self' data:; connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    )
    return [
        (b"content-security-policy", policy.encode()),
        (b"x-content-type-options", b"nosniff"),
        (b"referrer-policy", b"no-referrer"),
        (b"cross-origin-resource-policy", b"same-origin"),
        (b"cache-control", b"no-cache"),
    ]
