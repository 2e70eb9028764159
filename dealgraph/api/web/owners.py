"""Keeps the machine's other accounts out of a server that has no token. They cannot read the workspace either."""

import asyncio
import os
from pathlib import Path

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from dealgraph.api.web.access import refusal

_TABLES = (Path("/proc/net/tcp"), Path("/proc/net/tcp6"))  # only Linux says whose a socket is
_REFUSAL = refusal(403, "Only the account that started this server may use it, unless it has a token.")


def is_ours(client_port: int, server_port: int) -> bool:
    ends = f":{client_port:04X}", f":{server_port:04X}"
    for _ in range(3):  # a row may be missed while others come and go
        lines = [line for path in _TABLES if path.exists() for line in path.read_text().splitlines()[1:]]
        rows = (line.split() for line in lines if ends[0] in line)
        owners = {int(row[7]) for row in rows if (row[1][-5:], row[2][-5:]) == ends and row[9] != "0"}
        if owners or not lines:
            return all(owner in (0, os.getuid()) for owner in owners)
    return False


class OwnAccountOnly(HttpToolsProtocol):
    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        peer, own = transport.get_extra_info("peername"), transport.get_extra_info("sockname")
        if not (peer and is_ours(peer[1], own[1])):
            self.app = _REFUSAL
