"""These tests cover the choice of the statistical model, and its answers."""

import huggingface_hub
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import Loaded

from dealgraph.errors import InputError
from dealgraph.graph import schema
from dealgraph.ingest.text import name_model
from dealgraph.ingest.text.spans import Passage
from dealgraph.runtime.model_files import model_files

NEWS = "date,body\n2020-03-02,Delta Air Lines cancelled flights.\n"


def passage(text, *names):
    return Passage(text, [(text.index(name), text.index(name) + len(name)) for name in names])


def judge(*passages):
    return name_model.judge(passages, name_model.DEFAULT)


def test_the_model_tells_an_organisation_from_a_person_and_a_place():
    text = "Mary Johnson left Siemens and moved to Lisbon."
    person, company, place = judge(passage(text, "Mary Johnson", "Siemens", "Lisbon"))
    assert max(person.log_odds, place.log_odds) < -3 < 3 < company.log_odds


def test_the_model_finds_the_rest_of_a_name():
    [judgement] = judge(passage("He worked for Procter and Gamble in Ohio.", "Gamble"))
    assert (judgement.start_shift, judgement.end_shift) == (-len("Procter and "), 0)


@settings(max_examples=8)
@given(st.lists(st.text(max_size=200), max_size=4), st.integers(0, 4))
def test_a_judgement_does_not_depend_on_its_batch(texts, position):
    mine = passage("Shoppers queued at Zentara on Friday.", "Zentara")
    batch = [Passage(text, []) for text in texts]
    batch.insert(position, mine)
    assert judge(*batch) == judge(mine)


def test_a_name_beyond_the_longest_passage_gets_even_odds():
    assert judge(passage("." * 600 + " Siemens", "Siemens"))[0].log_odds == 0


def test_spacy_stands_in_with_a_note_where_the_download_fails(write, monkeypatch):
    def refuse(*_):
        raise OSError("no network")

    monkeypatch.setenv(name_model.SETTING, "example/absent")
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", refuse)
    loaded = Loaded(write("news.csv", NEWS))
    assert loaded.rows(schema.COMPANY, "name") == [("Delta Air Lines",)]
    assert any("example/absent could not be downloaded" in note for note in loaded.outcome.notes)


def test_spacy_can_be_chosen(monkeypatch):
    monkeypatch.setenv(name_model.SETTING, name_model.SPACY)
    assert (name_model.usable(), name_model.is_on_this_machine()) == (name_model.SPACY, False)


def test_a_folder_serves_as_the_model_if_it_has_the_files(tmp_path, monkeypatch):
    monkeypatch.setenv(name_model.SETTING, str(tmp_path))
    with pytest.raises(InputError, match=r"DEALGRAPH_NAME_MODEL names the folder .* no config\.json"):
        name_model.usable()
    for path in model_files(name_model.DEFAULT, name_model.FILES, name_model.SETTING):
        (tmp_path / path.name).symlink_to(path)
    mine = passage("Siemens rose.", "Siemens")
    assert name_model.is_on_this_machine()
    assert name_model.judge([mine], name_model.usable()) == judge(mine)


def test_another_kind_of_model_is_refused(tmp_path):
    for file in name_model.FILES:
        (tmp_path / file).write_text("{}")
    with pytest.raises(InputError, match="DistilBERT that labels ORG"):
        name_model.judge([passage("Siemens rose.", "Siemens")], str(tmp_path))
