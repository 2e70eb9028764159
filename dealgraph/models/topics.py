"""Topics of companies' news, by latent Dirichlet allocation."""

import numpy as np
import polars as pl

TOPICS = 5
LEAST_DOCUMENTS = 10
MOST_WORDS = 2_000
STARTS = 3  # one often joins two trades and leaves a topic empty
MOST_FITTED = 500  # documents; the others get their shares from the topics of these


def topic_shares(documents: pl.Series) -> pl.DataFrame:
    """For documents of space-separated words, a column for each topic; none if they are too few or too alike."""
    if len(documents) < LEAST_DOCUMENTS:
        return pl.DataFrame()
    from sklearn.decomposition import LatentDirichletAllocation
    from sklearn.feature_extraction.text import CountVectorizer

    # A word of one or two documents is mostly a company's own name, and one of nearly all is the trade's jargon.
    counter = CountVectorizer(analyzer=str.split, min_df=3, max_df=0.7, max_features=MOST_WORDS)
    try:
        counts = counter.fit_transform(documents)
    except ValueError:  # no word is left
        return pl.DataFrame()
    if counts.shape[1] < TOPICS:
        return pl.DataFrame()
    counts.data = np.log2(1 + counts.data)  # so that the most covered companies do not get the topics to themselves
    fitted = np.random.default_rng(0).permutation(len(documents))[:MOST_FITTED]
    starts = (LatentDirichletAllocation(TOPICS, max_doc_update_iter=30, random_state=seed) for seed in range(STARTS))
    model = min((each.fit(counts[fitted]) for each in starts), key=lambda each: each.bound_)  # its perplexity
    words, weights = counter.get_feature_names_out(), model.components_
    telling = weights**2 / weights.sum(axis=0)  # common in the topic, and rare outside it
    names = [f"news topic {n} ({', '.join(words[np.argsort(-row)[:3]])})" for n, row in enumerate(telling, 1)]
    return pl.DataFrame(model.transform(counts), names, orient="row")
