"""A URL's password and query may be secrets. This module gives the forms of a URL that may be shown and stored."""

import hashlib
import re
from functools import lru_cache

# What stands before an `@` is a login. Where a colon is followed by no port, a password may have a bare `/` or `#`.
_URL = re.compile(
    r"(?is)(?P<scheme>https?://)(?:(?P<login>[^/?#]*|[^/?#:\[]*:(?!\d*[/?#]).*?)@)?(?P<address>[^?#]*)(?P<query>.*)"
)
_DIGEST_MARK = "#source-"
_DIGEST_ROUNDS = 50_000  # These make it slow to find a short secret by trying many.


def is_url(location: object) -> bool:
    return isinstance(location, str) and bool(_URL.fullmatch(location))


def url_without_secrets(url: str) -> str:
    """Return the URL without its scheme, login and query, for use in a name or a message."""
    parts = _URL.fullmatch(url)
    return (parts["address"] if parts else url).removesuffix("/")


def stored_location(location: str) -> str:
    """Return a path or URL as the ledger stores it. A location that is in that form already stays as it is.

    A digest stands for a URL's user and query, so that URLs which differ in them stay apart. The password is left
    out, so that a new one leads to the same source.
    """
    parts = _URL.fullmatch(location)
    if not parts:
        return location
    login, query = parts["login"] or "", parts["query"]
    if not login and re.fullmatch(rf"({_DIGEST_MARK}[0-9a-f]{{16}})?", query):
        return location
    address = parts["scheme"] + parts["address"]
    return address + _DIGEST_MARK + _slow_digest(f"{login.partition(':')[0]} {query}", address)


@lru_cache(maxsize=1024)
def _slow_digest(text: str, salt: str) -> str:
    text_bytes, salt_bytes = (part.encode(errors="backslashreplace") for part in (text, salt))
    return hashlib.pbkdf2_hmac("sha256", text_bytes, salt_bytes, _DIGEST_ROUNDS, dklen=8).hex()
