"""Fetches the browser's libraries when the package is built, so that it works offline and nobody needs Node.

`python hatch_build.py` does the same in a checkout. The registry is npm's own unless NPM_CONFIG_REGISTRY names another.
"""

import base64
import hashlib
import io
import json
import os
import shutil
import tarfile
import tomllib
import urllib.request
from pathlib import Path

WEB = Path(__file__).parent / "dealgraph/api/web"


def fetch():
    for library in tomllib.loads((WEB / "libraries.toml").read_text(encoding="utf-8"))["library"]:
        folder = WEB / "static/vendor" / library["name"].rpartition("/")[2]
        receipt, pinned = folder / "fetched.json", json.dumps(library)
        if receipt.exists() and receipt.read_text() == pinned:
            continue
        with tarfile.open(fileobj=io.BytesIO(_download(library))) as archive:
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir(parents=True)
            for name in ["LICENSE", *library["files"]]:
                (folder / Path(name).name).write_bytes(archive.extractfile(f"package/{name}").read())
        receipt.write_text(pinned)


def _download(library):
    registry = os.environ["NPM_CONFIG_REGISTRY"]
    name = library["name"]
    url = f"{registry.rstrip('/')}/{name}/-/{name.rpartition('/')[2]}-{library['version']}.tgz"
    try:
        with urllib.request.urlopen(url, timeout=120) as response:
            content = response.read()
    except OSError as error:
        raise SystemExit(
            f"Cannot fetch {name} for the browser: {error}. Set NPM_CONFIG_REGISTRY to a mirror."
        ) from error
    if f"sha512-{base64.b64encode(hashlib.sha512(content).digest()).decode()}" != library["integrity"]:
        raise SystemExit(f"{name} {library['version']} does not match its checksum in libraries.toml.")
    return content


if __name__ == "__main__":
    fetch()
else:
    from hatchling.builders.hooks.plugin.interface import BuildHookInterface

    class Libraries(BuildHookInterface):
        def initialize(self, version, build_data):
            fetch()
            build_data["artifacts"].append("/dealgraph/api/web/static/vendor")
