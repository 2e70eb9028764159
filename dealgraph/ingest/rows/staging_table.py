"""A staging table holds rows while their text is parsed, and remembers why each bad row is rejected."""

from collections.abc import Iterable
from datetime import date
from typing import Any

import polars as pl

from dealgraph.frame_operations import map_distinct, text_where
from dealgraph.ingest.columns.table_kinds import DATE_FIELDS, MONEY_FIELDS, NUMBER_FIELDS
from dealgraph.ingest.files.unparsed_rows import BLANK_TEXT, UnparsedRows
from dealgraph.ingest.read_options import DECIMAL_MARKS, ReadOptions
from dealgraph.ingest.rows import money_fields
from dealgraph.ingest.values import dates, numbers
from dealgraph.ingest.word_list_loader import load_word_lists

# `NA`, `None` and `Null` are real names, so in these fields only what can be no name counts as blank.
_FREE_TEXT = ("name", "company", "acquirer", "target", "assignees", "investors", "title", "body", "problem", "file")
_SUFFIXES = "|".join(load_word_lists(__package__, "company_words.toml")["suffixes_after_comma"])
_REPORT_SCHEMA = pl.Schema({"row": pl.Int64, "reason": pl.String, "values": pl.String})


def longest_item(lists: pl.Expr) -> pl.Expr:
    """Return the number of characters in the longest item of each list."""
    return lists.list.eval(pl.element().str.len_chars()).list.max()


def quoted(text: pl.Expr) -> pl.Expr:
    """Return the start of the text in quotes, for use in a message."""
    return pl.format("'{}'", text.str.head(60))


class StagingTable:
    """A staging table holds a file's rows as text, and each `parse_` method replaces one field by typed values.

    No row is ever removed. A row with a `problem` is rejected, and a row with a `warning` loads without one detail.
    """

    def __init__(self, batch: UnparsedRows, options: ReadOptions) -> None:
        self.frame = batch.frame
        self.notes: list[str] = []
        self._batch = batch
        self._options = options
        self._text_fields = [field for field, dtype in batch.frame.schema.items() if dtype == pl.String]
        for field in self._text_fields:
            text = pl.col(field)
            is_stated = ~text.str.contains(BLANK_TEXT if field in _FREE_TEXT else numbers.MISSING)
            if field.endswith("country"):
                is_stated |= text == "NA"  # This is the code of Namibia.
            if field == "id" or field.endswith("_id"):
                text = text.str.replace(r"^(\d+)\.0$", "${1}")  # It was saved from a column of floats.
            self.set(**{field: text_where(is_stated, text)})
        self.set(problem=self.text("problem"), warning=pl.lit(None, pl.String))

    def has(self, field: str) -> bool:
        return field in self.frame.columns

    def text(self, field: str) -> pl.Expr:
        """Return the field's column, or a column of null text if the table lacks it."""
        return pl.col(field) if self.has(field) else pl.repeat(None, pl.len(), dtype=pl.String).alias(field)

    def text_as_written(self, field: str) -> pl.Series:
        """Return the field as the file has it, with placeholders such as `unknown`."""
        return self._batch.frame.get_column(
            field, default=pl.repeat(None, self.frame.height, dtype=pl.String, eager=True)
        )

    def evaluate(self, expression: pl.Expr) -> pl.Series:
        return self.frame.select(expression).to_series()

    def set(self, **columns: Any) -> None:
        """Add or replace columns. As in Polars, a string names another column."""
        self.frame = self.frame.with_columns(**columns)

    def reject(self, where: pl.Expr, reason: pl.Expr | str) -> None:
        """Reject the rows where the condition holds. A row keeps the first reason that it is given."""
        self._flag("problem", where, pl.lit(reason) if isinstance(reason, str) else reason)

    def warn(self, where: pl.Expr, reason: pl.Expr | str) -> None:
        """Give a warning to the rows where the condition holds. A row keeps its first warning."""
        self._flag("warning", where, pl.lit(reason) if isinstance(reason, str) else reason)

    def _flag(self, column: str, where: pl.Expr, reason: pl.Expr) -> None:
        self.set(**{column: pl.coalesce(column, pl.when(where).then(reason))})

    def reject_too_long(self, what: str, length: pl.Expr, limit: int) -> None:
        self.reject(length > limit, pl.format(f"the {what} has {{}} characters, and the limit is {limit:,}", length))

    def reject_rounded_id(self, what: str, ids: pl.Expr) -> None:
        """Reject the rows with an id such as `2.01501E+10`, whose last digits are lost."""
        is_rounded = ids.str.contains(r"^\d[.,]\d+E\+\d\d$")
        self.reject(is_rounded, f"a spreadsheet has rounded the {what} to scientific notation")

    def require(self, field: str) -> None:
        """Reject the rows that have no value in `field`."""
        self.reject(self.text(field).is_null(), f"no {field}")

    def _accepted_text(self, field: str) -> pl.Series:
        """Return the field's text, with null in the rows that are already rejected."""
        return self.evaluate(pl.when(pl.col("problem").is_null()).then(self.text(field))).alias(field)

    def _original_text(self, fields: Iterable[str]) -> list[pl.Series]:
        return [self._batch.frame[field] for field in fields if field in self._batch.frame.columns]

    def _set_parsed(self, texts: pl.Series, values: pl.Series, fault: pl.Series | str, strict: bool) -> None:
        """Replace the field of `texts` by `values`. Text that gave none rejects its row if `strict`, or else warns."""
        self.set(**{texts.name: values})
        reason = pl.format("{} {} {}", pl.lit(texts.name), quoted(pl.lit(texts)), pl.lit(fault))
        self._flag("problem" if strict else "warning", pl.lit(texts.is_not_null() & values.is_null()), reason)

    def parse_dates(self, field: str, *, strict: bool = True, earliest: int = dates.EARLIEST_YEAR) -> pl.Series:
        """Read `field` as dates, and return their precision. Other columns may settle the order of day and month."""
        texts = self._accepted_text(field)
        if texts.is_null().all():
            self.set(**{field: texts.cast(pl.Date)})
            return texts.alias("precision")
        order = (
            self._options.date_order
            or dates.infer_order([texts])
            or dates.infer_order(self._original_text(DATE_FIELDS))
            or self._batch.date_order
        )
        parsed = dates.parse(texts, order)
        latest = date.today().year + 1
        day = pl.col("date")
        checked = parsed.select(
            pl.when(day.dt.year().is_between(earliest, latest)).then(day),
            fault=pl.when(day.is_null())
            .then(pl.lit(dates.why_unread(texts)))
            .otherwise(pl.lit(f"is not in {earliest}-{latest}")),
        )
        self._set_parsed(texts, checked["date"], checked["fault"], strict)
        return parsed["precision"]

    def parse_years(self, field: str) -> None:
        """Read `field` as years, and reject the rows that have none."""
        text = self.text(field).str.replace(r"^([12])[,. ](\d{3})$", "${1}${2}")  # A spreadsheet may write `2,015`.
        self.set(**{field: map_distinct(self.evaluate(text), dates.fiscal_end_year, pl.String)})
        self.parse_dates(field)
        self.set(**{field: pl.col(field).dt.year()})
        self.require(field)

    def parse_numbers(self, field: str, *, strict: bool = True, minimum: float | None = None) -> None:
        """Read `field` as numbers. For money, also apply its unit and set `currency`.

        A row has one currency, which the first amount that is read fixes. So read the main money field first.
        """
        texts = self._accepted_text(field)
        if texts.is_null().all():
            self.set(**{field: texts.cast(pl.Float64)})
            if field in MONEY_FIELDS:
                self.frame = money_fields.with_no_amounts(self.frame, field)
            return
        decimal_mark = (
            DECIMAL_MARKS.get(self._options.decimal or "")
            or numbers.infer_decimal_mark([texts])
            or numbers.infer_decimal_mark(self._original_text(NUMBER_FIELDS))
            or ("." if self._batch.decimal_point_assumed else None)
        )
        parsed = numbers.parse(texts, decimal_mark)
        values = parsed["value"]
        if field not in MONEY_FIELDS:
            values = values.set(parsed["estimate"], None)  # A stake of `>50` is not one of 50.
            if self.has(f"{field}_scale"):
                values = values.zip_with(parsed["scaled"], values * self.frame[f"{field}_scale"])
        fault = "is no number"
        if minimum is not None:
            values = values.set((values < minimum).fill_null(False), None)
            fault += f" of {minimum} or more"
        self._set_parsed(texts, values, fault, strict)
        if field in MONEY_FIELDS:
            self.frame, warnings = money_fields.apply_units(self.frame, field, parsed)
            self.warn(pl.lit(True), pl.lit(warnings))
        if estimates := texts.filter(parsed["estimate"] & values.is_not_null()).to_list():
            counted = f"such as {estimates[0]!r}, are read as their figure: {len(estimates):,}"
            self.notes.append(f"Estimates and bounds in {field}, {counted}.")

    def split_list(self, field: str, *, commas: bool = False) -> pl.Series:
        """Return `field` split at `;` and `|`. With `commas`, also split at those, unless the column has the others."""
        if not self.has(field):
            return self.evaluate(pl.repeat([], pl.len(), dtype=pl.List(pl.String)).alias(field))
        # Python and JSON write a list as `["a", "b"]`, and PostgreSQL as `{a,b}`.
        in_brackets = pl.col(field).str.extract(r"""^\[['"](.*)['"]\]$""").str.replace_all(r"""['"], ?['"]""", "|")
        without_braces = pl.col(field).str.replace(r"^\[\]$|^\{(.*)\}$", "${1}")
        texts = self.evaluate(pl.coalesce(in_brackets + "|", without_braces))
        if commas and not texts.str.contains(r"[;|]").any():
            # The comma in `Arvo, Inc.` separates nothing, so a zero byte stands in for it meanwhile.
            texts = texts.str.replace_all(rf"(?i),(\s*({_SUFFIXES})\b)", "\0${1}")
            texts = texts.str.replace_all(",", "|").str.replace_all("\0", ",")
        item = pl.element().str.strip_chars().str.normalize("NFC")
        lists = texts.str.replace_all(";", "|").str.split("|").list.eval(item.filter(item != ""))
        return lists.fill_null([]).alias(field)

    def accepted_rows(self) -> pl.DataFrame:
        return self.frame.filter(pl.col("problem").is_null())

    def rejects(self) -> pl.DataFrame:
        """Return the `row`, `reason` and original `values` of each rejected row."""
        return self._report(self.frame["problem"])

    def warnings(self) -> pl.DataFrame:
        """Return the `row`, `reason` and original `values` of each row that loads without an unreadable detail."""
        return self._report(self.evaluate(pl.when(pl.col("problem").is_null()).then("warning")))

    def _report(self, reasons: pl.Series) -> pl.DataFrame:
        fields = (field for field in self._text_fields if field != "problem")
        cells = [pl.format(f"{field}={{}}", pl.col(field).str.head(200)) for field in fields]
        values = pl.concat_str(cells, separator="; ", ignore_nulls=True)
        rows = self._batch.frame.with_columns(reason=reasons).drop_nulls("reason")
        return rows.select("row", "reason", values=values).cast(_REPORT_SCHEMA)
