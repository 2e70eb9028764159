"""What `demo --serve` adds to the demo: a watchlist, and late news for the scheduler to find."""

from dealgraph.api import fiction, lists, watching
from dealgraph.graph.connection import Graph
from dealgraph.spreadsheet import as_csv


def prepare(graph: Graph) -> bool:
    """Rivals snap up two of the buyer's likely targets. Returns whether that is news, as it is the first time."""
    late = graph.workspace.home / "inbox/late-deals.csv"
    if late.exists():
        return False
    watching.watch(graph, [fiction.BUYER, fiction.TARGET])
    targets = [row["target"] for row in lists.targets(graph, fiction.BUYER).rows if row["target"] != fiction.TARGET]
    rivals = [row["acquirer"] for row in lists.buyers(graph, fiction.TARGET, top=20).rows if row["last_deal"]]
    pairs = zip([rival for rival in rivals if rival != fiction.BUYER][-2:], targets, strict=False)
    late.parent.mkdir(exist_ok=True)
    deals = [(rival, target, f"{fiction.LAST_YEAR + 1}-01-15", 120) for rival, target in pairs]
    late.write_text(as_csv(("acquirer", "target", "date", "price_musd"), deals), encoding="utf-8")
    return True
