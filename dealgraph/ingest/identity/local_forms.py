"""This module matches names across the legal forms that `names.parse` keeps, as in `AB Arvo` and `株式会社アルヴォ`.

Many of these forms may also be initials, so they stay part of a name and of the id that is made from it.
"""

import re

import polars as pl

from dealgraph.ingest import word_list_loader
from dealgraph.ingest.identity import names, vocabulary
from dealgraph.ingest.identity.name_columns import has_word_outside

_ANY_FAMILY = "other"
_FAMILIES = {names.fold(form): family for form, family in vocabulary.LEADING_FORMS.items()}
_LEADING = rf"^({word_list_loader.alternation(_FAMILIES)}) "
_TRAILING = rf" ({word_list_loader.alternation(map(names.fold, vocabulary.TRAILING_FORMS))})$"
_ATTACHED_FORMS = word_list_loader.alternation(map(names.fold, vocabulary.ATTACHED_FORMS))
_ATTACHED = re.compile(rf"^(?:{_ATTACHED_FORMS})|(?:{_ATTACHED_FORMS})$")


def matching_names(spellings: pl.DataFrame) -> pl.DataFrame:
    """Return each `record` that has such a form or matches one that has, with the `core` that they share."""
    bearers = spellings.select("record", "core", other_forms="forms")
    detached = _without_attached_forms(spellings)
    stripped = _without_form_words(spellings)
    other_forms = pl.col("other_forms")
    fits_family = (other_forms == "") | (pl.col("family") == _ANY_FAMILY)
    pairs = stripped.join(bearers, on="core").filter((other_forms == pl.col("family")) | (pl.col("sure") & fits_family))
    matches = [
        detached,
        bearers.join(detached, on="core", how="semi"),
        stripped.filter("sure", family=_ANY_FAMILY),
        pairs,
        pairs.with_columns(record="record_right"),
    ]
    return pl.concat(frame.select("record", "core") for frame in matches)


def without_local_forms(spellings: pl.DataFrame) -> pl.DataFrame:
    """Return each `record` that has such a form, with the `core` that remains without it."""
    return pl.concat([_without_attached_forms(spellings), _without_form_words(spellings).select("record", "core")])


def _without_attached_forms(spellings: pl.DataFrame) -> pl.DataFrame:
    """Return the `core` that remains of each name with a Chinese, Japanese or Korean legal form."""
    east_asian = spellings.filter(pl.col("core").str.contains(r"[\p{Han}\p{Hangul}]"))
    cores = [names.parse(_ATTACHED.sub("", names.fold(text)).strip() or text).core for text in east_asian["text"]]
    detached = east_asian.with_columns(bare=pl.Series(cores, dtype=pl.String))
    return detached.filter(pl.col("bare") != pl.col("core")).select("record", core="bare")


def _without_form_words(spellings: pl.DataFrame) -> pl.DataFrame:
    """Return the `core` that remains of each name with a form as its first or last words, and the form's `family`.

    `sure` is false where the form may be initials: it has two letters, and the rest is one word or only common ones.
    """
    words = pl.col("words")
    named = spellings.filter(words.str.contains(f"{_LEADING}|{_TRAILING}"))
    named = named.with_columns(leading=words.str.extract(_LEADING), words=words.str.replace(_LEADING, ""))
    named = named.with_columns(trailing=words.str.extract(_TRAILING), words=words.str.replace(_TRAILING, ""))
    form_letters = pl.concat_str("leading", "trailing", ignore_nulls=True).str.replace_all(" ", "").str.len_bytes()
    is_confirmed = (form_letters > 2) | words.str.contains(" ") | (pl.col("forms") != "")
    return named.with_columns(
        core=words.str.replace_all(" ", ""),
        family=pl.col("leading").replace(_FAMILIES).fill_null(_ANY_FAMILY),
        sure=is_confirmed & has_word_outside(words, vocabulary.COMMON_WORDS),
    )
