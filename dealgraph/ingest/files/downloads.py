"""These names have moved. This module goes once the loader and the schedule import them from their new places."""

from dealgraph.ingest.fetching.downloads import Download
from dealgraph.ingest.files.urls import is_url, url_without_secrets

__all__ = ["Download", "is_url", "url_without_secrets"]
