"""Measure the tagger on Reuters-21578, with no list of companies, beside spaCy's NER alone on the same workers.

The rules were written on the stories with odd ids, so the figures are for those with even ids.
`--sample` prints the 200 mentions from which precision is taken, for labelling.
"""

import random
import resource
import sys
import tempfile
import threading
from contextlib import suppress
from pathlib import Path

import polars as pl
import psutil
import reuters
from measuring import apart, report, timed

from dealgraph.ingest.facts.linked_ledger import link_ledger
from dealgraph.ingest.identity import names
from dealgraph.ingest.ledger import table_schemas
from dealgraph.ingest.ledger.manifest import Ledger
from dealgraph.ingest.loading.loader import Loader
from dealgraph.ingest.read_options import ReadOptions
from dealgraph.ingest.text import entity_linking, story_store
from dealgraph.runtime import parallel
from dealgraph.workspace.folder import Workspace

# These labels are model-labelled. Each says whether the stretch names a company, and is linked to that company.
LABELS = Path(__file__).with_name("reuters-labels.csv")
SEED = 7


def measured(work, *arguments):
    """Return the seconds, CPU seconds and peak MB of this process and its workers together, and the result."""
    process = psutil.Process()
    done = threading.Event()
    peaks = [0]

    def watch():
        while not done.wait(0.1):
            with suppress(psutil.Error):
                peaks.append(sum(member.memory_info().rss for member in [process, *process.children()]))

    def cpu():
        return sum(sum(resource.getrusage(who)[:2]) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))

    threading.Thread(target=watch, daemon=True).start()
    before = cpu()
    seconds, result = timed(lambda: work(*arguments))
    done.set()
    return {"seconds": seconds, "CPU seconds": cpu() - before, "peak MB": max(peaks) / 1e6}, result


def run_dealgraph(path):
    """Read, tag, store and link a file, and count its mentions and events. The graph is left out."""
    with tempfile.TemporaryDirectory() as home:
        loader = Loader(Ledger.open(Workspace(Path(home))), ReadOptions(), dry_run=False, keep_old=False)
        loader.load([path])
        linked, _ = link_ledger(loader.ledger)
        return linked.rows["mentions"].height, len(linked.events.by_id)


def run_spacy(path):
    """Return the organisations that spaCy alone finds in each story of a file."""
    texts = pl.read_csv(path).select(pl.concat_str("title", "body", separator="\n", ignore_nulls=True)).to_series()
    batches = (texts[at : at + 256].to_list() for at in range(0, len(texts), 256))
    return [found for batch in parallel.map_batches(reuters.plain_ner, batches) for found in batch]


def linked_mentions(stories):
    """Return the linked spans. Copies are not merged here, so that every story keeps its mentions."""
    frame = reuters.table(stories).with_columns(pl.col("date").str.to_date())
    tags = pl.concat(story_store.tag_in_parallel([frame.select(pl.col("id").cast(pl.String), "title", "body")]))
    spans = frame.select("date", story="id").hstack(tags.select("spans")).explode("spans").drop_nulls().unnest("spans")
    nothing = {table: schema.to_frame() for table, schema in table_schemas.SCHEMAS.items()}
    return pl.concat(entity_linking.link_spans(nothing, lambda: [spans]))


def recall(stories, found):
    """Return the share of marks that a mention overlaps. For strict recall, a `<Name>` also needs that very name."""
    hits = []
    for story, spans in zip(stories, found, strict=True):
        for is_ticker, start, end in story["marks"]:
            marked = names.parse(f"{story['title']}\n{story['body']}"[start:end] or "?").core
            met = [names.parse(name).core for first, last, name in spans if first < end and last > start]
            hits.append((bool(met), bool(met) if is_ticker else marked in met))
    return {
        "marks": len(hits),
        **pl.DataFrame(hits, ["recall", "strict recall"], orient="row").mean().row(0, named=True),
    }


def main():
    everything = [story for story in reuters.stories() if story["title"] or story["body"]]
    stories = [story for story in everything if story["id"] % 2 == 0]
    texts = {story["id"]: f"{story['title']}\n{story['body']}" for story in stories}
    linked = linked_mentions(everything).filter(pl.col("story") % 2 == 0).sort("story", "start")
    sample = linked[sorted(random.Random(SEED).sample(range(linked.height), 200))]
    if "--sample" in sys.argv:
        for story, start, end, key in sample.select("story", "start", "end", "key").iter_rows():
            text = texts[story]
            shown = f"{text[max(start - 50, 0) : start]}[{text[start:end]}]{text[end : end + 50]} => {key[5:]}"
            print(story, start, end, shown.replace("\n", " | "))
        return
    labelled = sample.cast({"start": pl.Int64, "end": pl.Int64}).join(pl.read_csv(LABELS), on=["story", "start", "end"])
    precision = f"{labelled['right'].mean():.3f}" if labelled.height == 200 else "the sample has changed: label it anew"

    with tempfile.TemporaryDirectory() as folder:

        def run(work, corpus):
            path = Path(folder, "news.csv")
            reuters.table(corpus).write_csv(path)
            words = sum(len(f"{story['title']} {story['body']}".split()) for story in corpus)
            figures, result = apart(measured, work, path)
            return {"stories": len(corpus), "words/s": round(words / figures["seconds"]), **figures}, result

        mine, _ = run(run_dealgraph, stories)
        theirs, organisations = run(run_spacy, stories)
        growth = [run(run_dealgraph, corpus)[0] for corpus in (everything[::10], everything)]

    by_story = {story: rows.select("start", "end", "name").rows() for (story,), rows in linked.group_by("story")}
    found = [by_story.get(story["id"], []) for story in stories]
    plain = [[(a, b, text[a:b]) for a, b in spans] for text, spans in zip(texts.values(), organisations, strict=True)]
    report(
        f"Text to mentions and events on {parallel.cores()} cores: {theirs['seconds'] / mine['seconds']:.1f}x as fast, "
        f"{theirs['CPU seconds'] / mine['CPU seconds']:.1f}x by CPU time",
        [
            {"tagger": "dealgraph", **mine, **recall(stories, found), "precision": precision},
            {"tagger": "spaCy NER", **theirs, **recall(stories, plain), "precision": "not labelled"},
        ],
    )
    report("dealgraph at ten times the size", growth)


if __name__ == "__main__":
    main()
