"""The HTTP API, and in `static` the browser that it serves."""
