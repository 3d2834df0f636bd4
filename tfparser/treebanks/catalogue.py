"""The catalogue of the UD 2.17 treebanks, by their names in 2.16: repositories, sizes, licences."""

import csv
from dataclasses import dataclass
from functools import cache
from importlib import resources
from typing import NamedTuple

from tfparser.errors import ParameterError, create_unknown_name_error

_REPOSITORY_PREFIX = "UD_"
_LISTING_HINT = "`tfparser treebanks` lists them."


@dataclass(frozen=True)
class Treebank:
    """An entry of the catalogue.

    Attributes:
        name: The code, such as `"en_ewt"`.
        repository: The GitHub repository, such as `"UD_English-EWT"`.
        token_count: The token count, or `None` if it is unknown.
        has_text: Whether the files contain the word forms.
        licence: The licence, or `""` if it is unknown.
        first_release: The first release if that is later than 2.14, and otherwise `""`.
        caveat: Why it does not represent the modern written language, or `""`.
    """

    name: str
    repository: str
    token_count: int | None
    has_text: bool
    licence: str
    first_release: str
    caveat: str

    @property
    def lang(self) -> str:
        """The language code."""
        return get_treebank_language(self.name)


class TreebankAlias(NamedTuple):
    """A treebank's code and repository in some range of releases."""

    name: str
    repository: str


class _Renaming(NamedTuple):
    last_old_release: str
    old_alias: TreebankAlias
    new_alias: TreebankAlias


_RENAMING_TABLE = """\
2.7   orv_rnc     UD_Old_Russian-RNC    orv_rnc          UD_Old_East_Slavic-RNC
2.7   orv_torot   UD_Old_Russian-TOROT  orv_torot        UD_Old_East_Slavic-TOROT
2.3   pl_sz       UD_Polish-SZ          pl_pdb           UD_Polish-PDB
2.8   fr_spoken   UD_French-Spoken      fr_rhapsodie     UD_French-Rhapsodie
2.12  fro_srcmf   UD_Old_French-SRCMF   fro_profiterole  UD_Old_French-PROFITEROLE
2.13  otk_tonqq   UD_Old_Turkish-Tonqq  otk_clausal      UD_Old_Turkish-Clausal
2.14  bej_nsc     UD_Beja-NSC           bej_autogramm    UD_Beja-Autogramm
2.15  gsw_uzh     UD_Swiss_German-UZH   gsw_uzh          UD_Alemannic-UZH
2.15  cs_pdt      UD_Czech-PDT          cs_pdtc          UD_Czech-PDTC
2.16  kmr_mg      UD_Kurmanji-MG        kmr_kurmanji     UD_Northern_Kurdish-Kurmanji
2.16  oc_corag    UD_Occitan-CorAG      pro_corag        UD_Old_Occitan-CorAG
"""
_RENAMINGS = [
    _Renaming(release, TreebankAlias(*cells[:2]), TreebankAlias(*cells[2:]))
    for release, *cells in map(str.split, _RENAMING_TABLE.splitlines())
]


@cache
def load_catalogue() -> dict[str, Treebank]:
    """Returns all treebanks by name, ordered by language and then by decreasing size."""
    lines = resources.files(__package__).joinpath("catalogue.csv").read_text("utf-8").splitlines()
    treebanks = {}
    for name, repository, tokens, has_text, *text_cells in csv.reader(lines[1:]):
        token_count = int(tokens) if tokens else None
        treebanks[name] = Treebank(name, repository, token_count, has_text == "yes", *text_cells)
    return treebanks


def find_treebank(name: str) -> Treebank | None:
    """Returns the treebank that has or once had the code `name`, or `None`."""
    catalogue = load_catalogue()
    matches = (catalogue[alias.name] for alias in list_aliases(name) if alias.name in catalogue)
    return next(matches, None)


def list_aliases(name: str) -> list[TreebankAlias]:
    """Returns all aliases of the treebank `name`, oldest first, or `[]` if it is unknown."""
    if renaming := _find_renaming(name):
        return [renaming.old_alias, renaming.new_alias]
    treebank = load_catalogue().get(name)
    return [TreebankAlias(name, treebank.repository)] if treebank else []


def get_repository(name: str, release: str) -> str:
    """Returns the name that the repository of the treebank `name` had in `release`.

    Raises:
        ParameterError: If `name` is not in the catalogue.
    """
    if renaming := _find_renaming(name):
        is_old = parse_release(release) <= parse_release(renaming.last_old_release)
        return (renaming.old_alias if is_old else renaming.new_alias).repository
    catalogue = load_catalogue()
    if name not in catalogue:
        hint = f"{_LISTING_HINT} Name a newer one by its repository, as in UD_Nepali-BK."
        raise create_unknown_name_error("treebank", name, catalogue, hint)
    return catalogue[name].repository


def list_treebanks(lang: str) -> list[Treebank]:
    """Returns the treebanks of the language code `lang`, largest first.

    Raises:
        ParameterError: If `lang` is not the code of a UD language.
    """
    validate_language_code(lang)
    return [treebank for treebank in load_catalogue().values() if treebank.lang == lang]


def validate_language_code(lang: str) -> None:
    """Raises a `ParameterError` unless `lang` is the code of a language in the catalogue."""
    if lang in get_language_names():
        return
    if (code := get_language_code(lang)) != lang:
        raise ParameterError(f"Unknown language {lang!r}. Use its code, {code!r}.")
    raise create_unknown_name_error("language", lang, get_language_names(), _LISTING_HINT)


def get_language_names() -> dict[str, str]:
    """Returns the English name of each language, by its code."""
    return {
        treebank.lang: _get_repository_language(treebank.repository).replace("_", " ")
        for treebank in load_catalogue().values()
    }


def get_language_code(lang: str) -> str:
    """Returns the code of the language named `lang`. Any other value is returned unchanged."""
    names = get_language_names()
    if lang in names:
        return lang
    codes = {name.lower(): code for code, name in names.items()}
    return codes.get(lang.lower().replace("_", " "), lang)


def get_treebank_language(name: str) -> str:
    """Returns the language code for `name`, such as `"en"` for `"en_ewt"` or `"UD_English-EWT"`.

    For a repository whose language is not in the catalogue, returns that language's name.
    """
    if not name.startswith(_REPOSITORY_PREFIX):
        return name.partition("_")[0]
    language = _get_repository_language(name)
    codes = {language_name: code for code, language_name in get_language_names().items()}
    return codes.get(language.replace("_", " "), language.lower())


def parse_release(release: str) -> tuple[int, ...]:
    """Returns a sort key by which 2.9 precedes 2.16, or `()` if `release` is not a version."""
    parts = release.split(".")
    return tuple(map(int, parts)) if all(map(str.isdecimal, parts)) else ()


def _find_renaming(name: str) -> _Renaming | None:
    for renaming in _RENAMINGS:
        if name in (renaming.old_alias.name, renaming.new_alias.name):
            return renaming
    return None


def _get_repository_language(repository: str) -> str:
    return repository.removeprefix(_REPOSITORY_PREFIX).partition("-")[0]
