"""A backtest as one HTML page that needs no other file, no script and no network."""

import re
from collections.abc import Sequence
from html import escape

from dealgraph.api.answer import Row, figure
from dealgraph.jobs.backtests.harness import Backtest

_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #1c2430; max-width: 70rem; margin: 2rem auto; padding: 0 1rem }
h2 { font-size: 1.1rem; margin-top: 2rem } p, figcaption small { color: #556070 }
.charts { display: flex; flex-wrap: wrap; gap: 1rem 2rem } figure { margin: 0 } figcaption { font-weight: 600 }
svg { font-size: 12px; max-width: 100% } .model { fill: #2667a8 } .baseline { fill: #b4590c }
line { stroke: #8a94a3 } .reference { stroke: #b4590c; stroke-dasharray: 3 3 }
.wide { overflow-x: auto } table { border-collapse: collapse; font-size: 13px; font-variant-numeric: tabular-nums }
th, td { padding: .25rem .6rem; text-align: right; border-bottom: 1px solid #dde2e8 }
tr > :first-child { text-align: left }
"""


def page(result: Backtest) -> str:
    title = f"dealgraph backtest: {escape(result.task)}"
    metrics = [name for name in result.rows[0] if not name.endswith(("_low", "_high"))]
    parts = [
        f'<!doctype html><html lang="en"><meta charset="utf-8"><title>{title}</title><style>{_STYLE}</style>',
        f"<h1>{title}</h1>",
        *("<p>{}</p>".format(re.sub("`(.+?)`", r"<code>\1</code>", escape(note))) for note in result.notes),
        f"<h2>Against the baseline, {escape(result.baseline)}</h2>",
        f'<div class="charts">{"".join(_intervals(result, metric) for metric in result.headline)}</div>',
        *(f"<h2>Calibration of {escape(model)}</h2>{_calibration(rows)}" for model, rows in result.calibration.items()),
        f"<h2>All metrics</h2>{_table(result.rows, metrics)}</html>",
    ]
    return "\n".join(parts)


def _table(rows: Sequence[Row], columns: Sequence[str]) -> str:
    def cell(value: object) -> str:
        return figure(value) if isinstance(value, float) else escape("" if value is None else str(value))

    head = "".join(f"<th>{escape(column.replace('_', ' '))}</th>" for column in columns)
    body = "".join(f"<tr>{''.join(f'<td>{cell(row[column])}</td>' for column in columns)}</tr>" for row in rows)
    return f'<div class="wide"><table><tr>{head}</tr>{body}</table></div>'


def _intervals(result: Backtest, metric: str) -> str:
    """A dot for each model, with its interval, and a dashed line at the baseline."""
    rows = sorted(result.rows, key=lambda row: -row[metric])
    low, high = min(row[f"{metric}_low"] for row in rows), max(row[f"{metric}_high"] for row in rows)
    height = 22 * len(rows) + 8

    def x(value: float) -> str:
        return f"{135 + 160 * (value - low) / (high - low or 1):.1f}"

    marks = []
    for place, row in enumerate(rows):
        y, kind = 15 + 22 * place, "baseline" if row["model"] == result.baseline else "model"
        if kind == "baseline":
            marks.append(f'<line class="reference" x1="{x(row[metric])}" x2="{x(row[metric])}" y2="{height}"/>')
        marks.append(
            f'<text y="{y + 4}">{escape(row["model"])}</text><text x="305" y="{y + 4}">{figure(row[metric])}</text>'
            f'<line x1="{x(row[f"{metric}_low"])}" x2="{x(row[f"{metric}_high"])}" y1="{y}" y2="{y}"/>'
            f'<circle class="{kind}" cx="{x(row[metric])}" cy="{y}" r="4"/>'
        )
    caption = f"<figcaption>{escape(metric)} <small>with 95% intervals</small></figcaption>"
    return f'<figure>{caption}<svg role="img" width="345" height="{height}">{"".join(marks)}</svg></figure>'


def _calibration(deciles: Sequence[Row]) -> str:
    points = [(row["expected"] / row["cases"], row["observed"] / row["cases"]) for row in deciles]
    top = max(map(max, points)) or 1
    dots = "".join(
        f'<circle class="model" cx="{40 + 240 * p / top:.1f}" cy="{250 - 240 * o / top:.1f}" r="4"/>' for p, o in points
    )
    frame = (
        '<line x1="40" x2="280" y1="250" y2="250"/><line x1="40" x2="40" y1="10" y2="250"/>'
        '<line class="reference" x1="40" x2="280" y1="250" y2="10"/><text x="120" y="270">forecast chance</text>'
        '<text transform="translate(28 170) rotate(-90)">share that bought</text><text x="28" y="264">0</text>'
        f'<text x="266" y="266">{top:.0%}</text><text x="6" y="16">{top:.0%}</text>'
    )
    rows = [{"decile": at, **row, "expected": f"{row['expected']:.0f}"} for at, row in enumerate(deciles, 1)]
    table = _table(rows, ("decile", "cases", "expected", "observed"))
    return f'<div class="charts"><svg role="img" width="300" height="280">{frame}{dots}</svg>{table}</div>'
