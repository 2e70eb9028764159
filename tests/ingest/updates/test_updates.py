"""An update derives only what a change can touch, and everything where it cannot bound that."""

from unittest.mock import Mock

import polars as pl
import pytest
from updating import UpdatedWorkspace

from dealgraph.graph import schema
from dealgraph.ingest.identity import companies
from dealgraph.ingest.updates import relinking, row_store
from dealgraph.ingest.updates.checked_files import CheckedFiles
from dealgraph.ingest.updates.derivation_state import DerivationState

DEALS = "acquirer,target,date\n"
ACCOUNTS = "company,fiscal_year,revenue\n"
MENTIONS = "article_id,published,company,url\n"
PATENTS = "id,assignees,date,codes\n"
ROUNDS = "company_permalink,company_name,funding_round_type,funded_at,raised_amount_usd\n"
OTHERS = DEALS + "".join(f"Buyer{n},Target{n},2011-02-03\n" for n in "abcdef")


@pytest.fixture
def workspace(tmp_path):
    workspace = UpdatedWorkspace(tmp_path)
    workspace.load("others.csv", OTHERS)
    return workspace


def rounds(*named_days):
    return ROUNDS + "".join(
        f"/organization/{name.replace(' ', '-').lower()},{name},venture,2012-03-{day:02},{day}000000\n"
        for name, days in named_days
        for day in days
    )


def accounts(name, year):
    return f"{ACCOUNTS}{name},{year},100\n"


# In each case the second file's record joins one of the first file, by another kind of tie.
JOINS = {
    "name": ("name\nArvona Inc\n", "name\nARVONA\n"),
    "local form": ("name\nArvona Orva\n", "name\nAB Arvona Orva\n"),
    "former name": ("name,former_names\nArvona,Briolex\n", DEALS + "Briolex,Zest,2012\n"),
    "ticker": ("name,ticker\nArvona Brio Cade,XY\n", "name,ticker\nABC,XY\n"),
    "website": ("name,ticker,website\nArvona Mining,AM,orva.com\n", "name,website\nOrva,orva.com\n"),
    "id": ("name,id\nArvona,x-one\n", "name,id\nBriolex,x-one\n"),
    "id as a name": ("name,id\nArvona,x-one\n", DEALS + "x-one,Zest,2012\n"),
    "patent holder": ("name\nArvona\n", PATENTS + "P1,Arvona Technology Licensing,2012,A01B 1/00\n"),
    "short name": (accounts("Arvona Systems", 2008), DEALS + "Arvona,Zest,2012\n"),
    "longer accounts": (DEALS + "Arvona,Zest,2012\nArvona,Yarn,2012-02-03\n", accounts("Arvona Brio", 2012)),
    "shared deal": (DEALS + "Arvona,Brio Cade Dune,2012-02-03\n", DEALS + "Arvona,BCD,2012-02-03\n"),
}


@pytest.mark.parametrize(("first", "second"), JOINS.values(), ids=JOINS)
def test_a_new_record_joins_an_old_one_and_leaves_it_again(workspace, first, second):
    workspace.load("first.csv", first)
    workspace.update()
    workspace.load("second.csv", second)
    assert not workspace.update_and_compare().is_full
    assert sum(len(spellings) > 1 for spellings in workspace.companies()) == 1
    workspace.forget("first.csv")
    assert not workspace.update_and_compare().is_full


@pytest.mark.parametrize(("old_name", "new_name"), [("Arvona", "ArvonaBrio"), ("Old Arvona", "Arvona")])
def test_accounts_that_continue_under_another_name_join_the_old_ones(workspace, old_name, new_name):
    workspace.load("accounts.csv", accounts(old_name, 2005))
    workspace.update()
    workspace.load("accounts.csv", accounts(old_name, 2005) + f"{new_name},2006,110\n")
    assert not workspace.update_and_compare().is_full
    assert {old_name, new_name} in workspace.companies()


def test_only_the_tied_records_are_linked_again(workspace, monkeypatch):
    workspace.load("first.csv", "name\nArvona Inc\nArvona Mining\nBriolex\n")
    workspace.update()
    linked_keys, build_records = set(), companies.build_records

    def recording(rows):
        linked_keys.update(rows["parties"]["key"])
        return build_records(rows)

    monkeypatch.setattr(companies, "build_records", recording)
    workspace.load("second.csv", DEALS + "Arvona,Zest,2012\n")
    assert set(workspace.update().tables) == {schema.COMPANY, schema.ACQUIRED, schema.SUBSIDIARY_OF, schema.SOURCE}
    assert linked_keys == {"name:Arvona", "name:Arvona Inc", "name:Arvona Mining", "name:Zest"}


def test_a_company_that_no_changed_row_names_gets_its_new_first_date(workspace):
    workspace.load("late.csv", MENTIONS + "1,2015-02-03,Arvona,https://news.example/1\n")
    workspace.load("patents.csv", PATENTS + "P1,Briolex,2015-02-03,A01B 1/00\n")
    workspace.update()
    workspace.load("early.csv", PATENTS + "P1,Cadewick,2001-02-03,A01B 1/00\n")
    workspace.load("copy.csv", MENTIONS + "7,2009-02-03,Dunmore,http://www.news.example/1\n")
    assert not workspace.update_and_compare().is_full
    assert workspace.tables[schema.ARTICLE].height == 1
    assert workspace.tables[schema.COMPANY].filter(name="Briolex")["first_seen"].to_list() == [None]


def test_rows_are_read_with_the_traits_of_their_whole_file(workspace):
    padded = "".join(f"Firm{letter},Unit{letter},{2000 + n}-01-01\n" for n, letter in enumerate("abcdefghi"))
    workspace.load("padded.csv", DEALS + padded)
    workspace.update()
    workspace.load("padded.csv", DEALS + padded + "Firmj,Unitj,2012-01-01\n")
    assert not workspace.update_and_compare().is_full
    workspace.load("more.csv", DEALS + "Firma,Zest,2005-02-03\n")
    assert not workspace.update_and_compare().is_full
    assert workspace.tables[schema.ACQUIRED].filter(precision="year").height == 10


def test_a_list_of_companies_links_the_stories_that_were_loaded_before(workspace):
    workspace.load("news.csv", "date,title,body\n2020-03-02,Weather,It rained at Zentrix on Monday.\n")
    workspace.update()
    assert workspace.tables[schema.MENTIONS].is_empty()
    workspace.load("list.csv", "name\nZentrix\n")
    assert not workspace.update_and_compare().is_full
    workspace.load("more.csv", DEALS + "Arvona,Zest,2012\n")
    assert not workspace.update_and_compare().is_full
    assert workspace.tables[schema.MENTIONS].height == 1


def test_a_vote_that_tips_whether_two_files_share_their_ids_derives_everything(workspace):
    workspace.load("one.csv", "name,id\nArvona,1\nBriolex,2\nCadewick,3\n")
    workspace.load("two.csv", "name,id\nArvona Inc,1\nZentrix,2\n")
    workspace.update()
    workspace.load("two.csv", "name,id\nArvona Inc,1\nZentrix,2\nCadewick Inc,3\n")
    assert workspace.update_and_compare().is_full
    workspace.load("deal.csv", DEALS + "Zentrix,Zest,2012\n")
    assert not workspace.update_and_compare().is_full
    assert {"Briolex", "Zentrix"} in workspace.companies()


def test_a_renaming_stands_until_the_rounds_that_show_it_change(workspace):
    same = [(f"Same{letter}", [9]) for letter in "xyz"]
    workspace.load("old.csv", rounds(("Tiny Arvo", [3, 4, 5]), *same))
    workspace.load("new.csv", rounds(("Brio", [3, 4, 5, 8]), *same))
    workspace.update()
    workspace.load("deal.csv", DEALS + "Brio,Zest,2013\n")
    assert not workspace.update_and_compare().is_full
    assert {"Brio", "Tiny Arvo"} in workspace.companies()
    workspace.load("new.csv", rounds(("Brio", [3, 4, 5, 8]), *same, ("Cade", [3, 4, 5])))
    assert workspace.update_and_compare().is_full


def test_a_change_to_most_records_derives_everything(workspace, monkeypatch):
    monkeypatch.setattr(relinking, "_FEW_RECORDS", 2)
    workspace.update()
    workspace.load("again.csv", OTHERS.replace("2011", "2012"))
    assert workspace.update_and_compare().is_full


def test_sources_that_share_a_file_of_the_cache_change_one_at_a_time(workspace, monkeypatch):
    monkeypatch.setattr(row_store, "_SEGMENT_ROWS", 4)
    for number in range(5):
        workspace.load(f"{number}.csv", DEALS + f"Arvona,Zest {number},2012\n")
    workspace.update()
    for name in ("2.csv", "others.csv", "0.csv"):
        workspace.forget(name)
        assert not workspace.update_and_compare().is_full


@pytest.mark.parametrize("pattern", ["derivation/index.json", "derivation/deals-*", "derivation/ties*", "Company-*"])
def test_a_damaged_file_of_the_cache_costs_one_full_derivation(workspace, pattern):
    workspace.update()
    [path] = workspace.workspace.cache.glob(pattern)
    content = bytearray(path.read_bytes())
    content[len(content) // 9] ^= 1
    path.write_bytes(content)
    workspace.load("one.csv", DEALS + "Buyera,Zest,2012\n")
    assert workspace.update_and_compare().is_full
    workspace.load("two.csv", DEALS + "Buyera,Yarn,2012\n")
    assert not workspace.update_and_compare().is_full


@pytest.mark.parametrize(
    ("owner", "step"), [(DerivationState, "save_files"), (CheckedFiles, "write"), (DerivationState, "commit")]
)
def test_an_update_that_is_cut_short_is_finished_by_the_next(workspace, monkeypatch, owner, step):
    workspace.update()
    workspace.load("one.csv", DEALS + "Buyera,Zest,2012\n")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(owner, step, Mock(side_effect=KeyboardInterrupt))
        workspace.update()
    workspace.load("two.csv", DEALS + "Zest,Yarn,2013\n")
    assert workspace.update_and_compare().is_full == (step != "save_files")


def test_the_cache_keeps_no_forgotten_name(workspace):
    def cached_text():
        return str([pl.read_parquet(path).rows() for path in workspace.workspace.cache.rglob("*.parquet")]).lower()

    workspace.update()
    workspace.load("secret.csv", accounts("Zentrix", 2012))
    workspace.update()
    assert "zentrix" in cached_text()
    workspace.forget("secret.csv")
    assert not workspace.update().is_full
    assert "zentrix" not in cached_text()
    assert "secret" not in cached_text() + (workspace.workspace.cache / "derivation/index.json").read_text()
