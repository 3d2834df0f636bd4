from pathlib import Path

import pytest

from tfparser.preprocessing.lemma_lists import (
    LemmaList,
    get_list_name,
    load_lemma_list,
    write_index,
)


def test_lemma_list_finds_indexed_forms_and_lemmas():
    forms = {"aß": "essen", "Vögel": "Vogel", "opgebeld": "op_bellen", "armi": "arma|arme"}
    write_index(forms, Path("xx.index"))
    lemma_list = LemmaList(Path("xx.index"))
    queries = ["aß", "Vögel", "vögel", "armi", "essen", "\ud800"]
    assert list(map(lemma_list.get_lemma, queries)) == ["essen", "Vogel", None, None, None, None]
    assert all(map(lemma_list.has_lemma, ["essen", "vogel", "opbellen", "op_bellen", "arme"]))
    assert not lemma_list.has_lemma("aß")


@pytest.mark.parametrize("byte_count", [0, 5, 8, 40])
def test_load_lemma_list_rebuilds_truncated_index(byte_count, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(Path.cwd()))
    load_uncached = load_lemma_list.__wrapped__
    load_uncached("ms")
    (path,) = Path().rglob("ms.index")
    content = path.read_bytes()
    path.write_bytes(content[:byte_count])
    assert load_uncached("ms").has_lemma("makan")
    assert path.read_bytes() == content


def test_get_list_name_maps_ud_codes():
    actual = list(map(get_list_name, ["de", "no", "sr", "ko", "my language", None]))
    assert actual == ["de", "nb", "hbs", None, None, None]
