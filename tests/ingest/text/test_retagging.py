"""Stories that spaCy's recogniser judged in place of the wanted model are tagged again once that model is there."""

import pytest
from support import Loaded

from dealgraph.ingest.loading.loader import Loader
from dealgraph.ingest.read_options import ReadOptions
from dealgraph.ingest.text import name_model, retagging, story_store

NEWS = "date,title\n2020-03-02,Arvo Inc grows\n"


@pytest.fixture
def models_used(monkeypatch):
    """List the model that is asked for each story. No model runs, and the wanted one starts out absent."""
    used = []

    def tag(texts, model):
        for frame in texts:
            used.extend([model] * frame.height)
            yield story_store.TAGS_SCHEMA.to_frame().clear(frame.height).with_columns(frame["digest"])

    monkeypatch.delenv(name_model.SETTING, raising=False)
    monkeypatch.setattr(story_store, "tag_in_parallel", tag)
    provide(monkeypatch, name_model.SPACY)
    return used


def provide(monkeypatch, model):
    monkeypatch.setattr(name_model, "usable", lambda: model)
    monkeypatch.setattr(name_model, "is_on_this_machine", lambda: model != name_model.SPACY)


def test_a_stand_ins_tags_are_redone_once_and_only_when_the_model_is_there(write, monkeypatch, models_used):
    loaded = Loaded(write("news.csv", NEWS))
    assert retagging.retag_stories(loaded.ledger) is loaded.ledger
    assert not loaded.ledger.untagged_versions
    provide(monkeypatch, name_model.DEFAULT)
    ledger = Loader(loaded.ledger, ReadOptions()).ledger
    assert ledger.revision != loaded.ledger.revision
    assert (retagging.retag_stories(ledger) is ledger, ledger.damage()) == (True, [])
    assert models_used == [name_model.SPACY, name_model.DEFAULT]


@pytest.mark.parametrize("later_model", [name_model.SPACY, name_model.DEFAULT])
def test_a_stand_ins_tags_are_copied_only_while_the_model_is_absent(write, monkeypatch, models_used, later_model):
    loaded = Loaded(write("news.csv", NEWS))
    loader = Loader(loaded.ledger, ReadOptions())
    provide(monkeypatch, later_model)
    loader.load([write("more.csv", NEWS + "2020-03-03,Brio Inc grows\n")])
    retagging.retag_stories(loader.ledger)
    assert models_used[1:] == [later_model] * (1 if later_model == name_model.SPACY else 2)
