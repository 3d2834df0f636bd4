import pytest

from tfparser.errors import ParameterError
from tfparser.treebanks.catalogue import get_treebank_language, list_treebanks, load_catalogue


def test_catalogue_contains_default_and_following_release():
    treebanks = load_catalogue().values()
    assert len(treebanks) == 339
    assert sum(treebank.first_release != "2.17" for treebank in treebanks) == 319


@pytest.mark.parametrize(
    ("name", "expected"),
    [("en_ewt", "en"), ("UD_English-CHILDES", "en"), ("UD_Klingon-Opera", "klingon")],
)
def test_get_treebank_language_accepts_code_or_repository(name, expected):
    assert get_treebank_language(name) == expected


@pytest.mark.parametrize(("lang", "hint"), [("English", "Use its code, 'en'"), ("eng", "'en'")])
def test_list_treebanks_suggests_code_for_unknown_language(lang, hint):
    with pytest.raises(ParameterError, match=hint):
        list_treebanks(lang)
