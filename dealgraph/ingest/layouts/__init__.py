"""Every known layout. A new vendor format is one `Layout` in one of these modules."""

from dealgraph.ingest.kinds import KINDS
from dealgraph.ingest.layouts import crunchbase, deals, patents, sec
from dealgraph.ingest.layouts.layout import Layout

PLAIN = tuple(
    Layout(
        "plain",
        name,
        columns={
            field: others if field in others.split() else f"{field} {others}" for field, others in kind.fields.items()
        },
    )
    for name, kind in KINDS.items()
)
VENDORS = (*crunchbase.LAYOUTS, *deals.LAYOUTS, *patents.LAYOUTS, sec.TICKERS)
