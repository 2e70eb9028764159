"""The `descriptions` job stores this index beside its texts, so that `peers` can compare companies."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
from scipy.sparse import csr_array, diags_array, load_npz, save_npz

from dealgraph.graph.snapshot import Snapshot
from dealgraph.jobs.inputs import market, portfolio_matrices, standing
from dealgraph.jobs.inputs.descriptions import without_deal_tags
from dealgraph.jobs.inputs.portfolio_matrices import category_entries, label_matrix, patent_portfolios
from dealgraph.models.descriptions.search import TextIndex
from dealgraph.models.descriptions.terms import phrase_uses
from dealgraph.models.peers import CURVES, PeerModel, by_label, by_rarity, text_meanings

READS = (*market.READS, *portfolio_matrices.READS, "descriptions", "mentions")
_ARRAYS = ("meanings", "standing", "log_sizes")
_PRIOR_STORIES = 20  # that each company is taken to have on its own, so that one shared story makes no peer


@dataclass(frozen=True)
class PeerIndex:
    """This index has a row for every company of a run, in the order of their ids."""

    ids: pl.Series
    model: PeerModel
    label_names: dict[str, pl.Series]  # for the kinds of label that reasons name

    @classmethod
    def build(cls, snapshot: Snapshot, texts: pl.DataFrame, index: TextIndex) -> "PeerIndex":
        """Index the snapshot's companies. `texts` has the `id` and `text` of each row of `index`."""
        companies = market.build_market(snapshot)
        profiles = snapshot.profiles_as_of(snapshot.cut).filter(companies.companies["exists"])
        text_rows = companies.rows(texts["id"])
        entries = (np.ones(texts.height, np.float32), (np.arange(texts.height), text_rows))
        to_companies = csr_array(entries, (texts.height, len(companies)))
        meanings = np.zeros((len(companies), index.text_vectors.shape[1]), np.float32)
        meanings[text_rows] = text_meanings(index)

        tags = profiles.select(company="id", label=without_deal_tags(pl.col("tags"))).explode("label").drop_nulls()
        tags = tags.with_columns(pl.col("label").str.to_lowercase().str.replace_all("-", " ")).unique()
        tagged, tag_names = label_matrix(companies, tags.with_columns(weight=1.0))
        categorised, categories = label_matrix(companies, category_entries(profiles).with_columns(weight=1.0))
        patents = patent_portfolios(snapshot, companies, "group", roll_up=False)
        mentions = snapshot.table("mentions").select("company", label="article", weight=pl.lit(1.0)).unique()
        named, stories = label_matrix(companies, mentions)
        labels = {
            "words": index.by_term @ to_companies,
            "phrases": by_rarity(phrase_uses(texts["text"], index.vocabulary)) @ to_companies,
            "tags": by_rarity(tagged),
            "categories": by_rarity(categorised),
            "patents": by_rarity(patents.matrix.sqrt()),
            "news": _story_weights(named),
        }
        points = standing.standing_points(snapshot, texts)
        model = PeerModel(labels, meanings, points, standing.log_sizes(snapshot, companies))
        names = {"words": index.vocabulary.spellings, "tags": tag_names, "categories": categories}
        names |= {"patents": patents.labels, "news": stories}
        label_names = {kind: pl.Series(each, dtype=pl.String) for kind, each in names.items()}
        return cls(companies.companies["id"], model, label_names)

    def save(self, folder: Path) -> None:
        """Write the index into a run's folder."""
        self.ids.to_frame().write_parquet(folder / "peers.parquet")
        names = pl.DataFrame([each.implode().alias(kind) for kind, each in self.label_names.items()])
        names.write_parquet(folder / "peers-labels.parquet")
        for kind, matrix in self.model.labels.items():
            save_npz(folder / f"peers-{kind}.npz", matrix, compressed=False)
        for name in _ARRAYS:
            np.save(folder / f"peers-{name}.npy", getattr(self.model, name), allow_pickle=False)

    @staticmethod
    def is_in(folder: Path) -> bool:
        """Return whether a run's folder has an index. The runs of earlier versions have none."""
        return (folder / "peers.parquet").exists()

    @classmethod
    def load(cls, folder: Path) -> "PeerIndex":
        """Read the index from a run's folder."""
        ids, names = (pl.read_parquet(folder / f"{name}.parquet", glob=False) for name in ("peers", "peers-labels"))
        labels = {kind: load_npz(folder / f"peers-{kind}.npz") for kind in CURVES}
        arrays = {name: np.asarray(np.load(folder / f"peers-{name}.npy", mmap_mode="r")) for name in _ARRAYS}
        return cls(ids["id"], PeerModel(labels, **arrays), {kind: names[kind][0] for kind in names.columns})


def _story_weights(named: csr_array) -> csr_array:
    """Weigh [company, story] flags. A round-up of many companies says little about any two of them."""
    companies_named = np.bincount(named.indices, minlength=named.shape[1])
    weights = by_label(csr_array(named @ diags_array(np.maximum(companies_named - 1, 1) ** -0.5)))
    stories = np.diff(named.indptr)
    return csr_array(weights @ diags_array(np.sqrt(stories / (stories + _PRIOR_STORIES)).astype(np.float32)))
