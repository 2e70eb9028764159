"""Sizes past which input is refused. docs/files.md states them."""

ROW_CHARACTERS = 4 * 2**20  # also one patent's front page in USPTO XML
ARTICLE_CHARACTERS = 2**20
PAGE_BYTES = 16 * 2**20  # one story in a file of its own, markup included
DOWNLOAD_BYTES = 32 * 2**20
DOWNLOAD_SECONDS = 30.0
REDIRECTS = 5
NAME_CHARACTERS = 500
ID_CHARACTERS = 1_000  # a patent's id or code, which is a key of an index; Neo4j takes about 8,000 bytes
COLUMNS = 2_000
UNPACKED_BYTES = 64 * 2**30
WHOLE_DOCUMENT_BYTES = 256 * 2**20  # JSON and feeds, which are parsed in one piece
# Real tables shrink 5 to 50 times. Past the floor, a file that shrank more than this is a bomb.
UNPACK_RATIO = 500
UNPACK_RATIO_FLOOR_BYTES = 128 * 2**20
ZIP_MEMBERS = 50_000
