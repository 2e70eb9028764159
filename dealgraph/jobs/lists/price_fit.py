"""This module sets the estimated price of each target on a list against what its buyer is known to be able to pay."""

from dealgraph.answer import Row
from dealgraph.frame_operations import rows_by_id
from dealgraph.jobs.lists.request import ListRequest
from dealgraph.jobs.published.price_estimates import price_estimates

FIT_COLUMNS = ("price", "price_low", "price_high", "can_pay")
_SHARE_WITHIN_MEANS = 0.5  # of a buyer's revenue, or else of the money that it has raised


def add_price_fits(request: ListRequest, rows: list[Row]) -> None:
    """Add the `FIT_COLUMNS` to each pair. They are empty unless the target has an estimate for the list's date."""
    context = request.model.context
    run = context.current_runs.get("prices")
    estimates: dict[str, Row] = {}
    if run and run.cut == request.model.run.cut:
        estimates = price_estimates(context, run, list({row["target_id"] for row in rows} - {None}))
    buyer_ids = list({row["acquirer_id"] for row in rows if row["target_id"] in estimates} - {None})
    buyers = rows_by_id(request.summaries, "id", buyer_ids)
    for row in rows:
        row.update(dict.fromkeys(FIT_COLUMNS))
        estimate = estimates.get(row["target_id"], {})
        if (price := estimate.get("value")) and estimate.get("currency") == row["currency"]:
            buyer = buyers.get(row["acquirer_id"])
            row.update(price=price, price_low=estimate["low"], price_high=estimate["high"])
            row["can_pay"] = buyer and word_means(price, estimate["low"], buyer)


def word_means(price: float, low: float, buyer: Row) -> str:
    """Compare a price with the buyer's figures. Most prices are undisclosed, so those alone never rule a buyer out."""
    largest_deal, revenue = buyer["largest_deal"] or 0, buyer["revenue"] or 0
    is_sized_by_funding = not (revenue or buyer["listed"] or buyer["sponsor"])
    raised = (buyer["raised"] or 0) if is_sized_by_funding else 0
    if largest_deal >= price:
        return "has paid as much"
    if _SHARE_WITHIN_MEANS * max(revenue, raised) >= price:
        return "within its means"
    if not revenue and not raised:
        return "more than it is known to have paid" if largest_deal else "means unknown"
    return "a stretch" if max(largest_deal, revenue, raised) >= low else "beyond its known means"
