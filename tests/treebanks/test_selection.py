import pytest

from tfparser.errors import ParameterError
from tfparser.treebanks.catalogue import get_treebank_language
from tfparser.treebanks.selection import describe_selection, rank_treebanks


@pytest.mark.parametrize(
    "expected",
    """en_ewt af_afribooms ar_padt cs_pdtc tr_boun pt_bosque ro_rrt is_gc de_gsd ru_gsd
    th_tud""".split(),
)
def test_rank_treebanks_prefers_modern_free_treebank_of_moderate_size(expected):
    assert rank_treebanks(get_treebank_language(expected), None)[0] == expected


def test_rank_treebanks_excludes_treebank_newer_than_release():
    assert "th_tud" not in rank_treebanks("th", None, "2.16")


def test_rank_treebanks_lists_only_treebanks_in_ud_dir(ud_dir, rename_treebank):
    rename_treebank("UD_English-LinES", "en_lines")
    assert rank_treebanks("en", ud_dir) == ["en_lines"]


def test_rank_treebanks_returns_old_name_if_ud_dir_uses_it(ud_dir, rename_treebank):
    rename_treebank("UD_Czech-PDT", "cs_pdt")
    assert rank_treebanks("cs", ud_dir) == ["cs_pdt"]


@pytest.mark.parametrize(
    ("lang", "message"),
    [("af", "no training file for the language 'af'"), ("English", "Use its code, 'en'")],
)
def test_rank_treebanks_rejects_language_missing_from_ud_dir(ud_dir, lang, message):
    with pytest.raises(ParameterError, match=message):
        rank_treebanks(lang, ud_dir)


def test_describe_selection_gives_reason_and_other_treebanks():
    actual = describe_selection("tr", rank_treebanks("tr", None))
    assert "tr_boun for the language 'tr': modern, general, free (CC BY-SA 4.0)" in actual
    assert "tr_penn" in actual


def test_describe_selection_names_penalty_of_selected_treebank():
    assert "non-commercial" in describe_selection("it", rank_treebanks("it", None))
