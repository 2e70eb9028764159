"""Amounts in words."""


def money(amount: float | None, currency: str | None) -> str:
    if amount is None:
        return "an undisclosed sum"
    scale, unit = next(((s, u) for s, u in ((1e9, "bn"), (1e6, "m"), (1e3, "k")) if abs(amount) >= s), (1, ""))
    return f"{currency or ''} {amount / scale:,.4g}{unit}".strip()


def millions(amount: float | None, currency: str | None) -> str:
    """To three digits. Nothing stands for a sum that is not known."""
    return money(float(f"{amount:.3g}") * 1e6 if amount else None, currency)
