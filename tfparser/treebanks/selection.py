"""Selects the default treebank of a language."""

from collections.abc import Sequence
from pathlib import Path

from tfparser.errors import ParameterError
from tfparser.treebanks.catalogue import (
    Treebank,
    find_treebank,
    get_treebank_language,
    list_aliases,
    list_treebanks,
    load_catalogue,
    parse_release,
    validate_language_code,
)

_MIN_TOKEN_COUNT = 20_000  # for a useful parser
_MAX_TOKEN_COUNT = 1_000_000  # for training to take minutes
_TEST_ONLY_CAVEAT = "test only"  # a value in catalogue.csv


def rank_treebanks(lang: str, ud_dir: Path | None, release: str | None = None) -> list[str]:
    """Lists the treebanks of a language, from the most to the least suitable for training.

    Args:
        lang: The language code.
        ud_dir: An unpacked UD release. If set, only its treebanks with a training file are listed.
        release: Without `ud_dir`, excludes the treebanks that were added after this release,
            unless that excludes all.

    Returns:
        The treebank codes. The first is the default.

    Raises:
        ParameterError: If `lang` is unknown, or `ud_dir` has no training file for it.
    """
    if ud_dir is not None:
        return _rank_local_treebanks(lang, ud_dir)
    treebanks = list_treebanks(lang)
    released_treebanks = [
        treebank
        for treebank in treebanks
        if release is None or parse_release(treebank.first_release) <= parse_release(release)
    ]
    return [treebank.name for treebank in _sort_by_penalties(released_treebanks or treebanks)]


def describe_selection(lang: str, ranked_names: Sequence[str]) -> str:
    """Returns a log message that explains why the first of `ranked_names` represents `lang`."""
    selected_name, *other_names = ranked_names
    message = f"Selected the treebank {selected_name} for the language {lang!r}"
    if treebank := find_treebank(selected_name):
        if penalties := [description for _, description in _list_penalties(treebank)]:
            message += f", although it {' and '.join(penalties)}"
            message += ": no other is more suitable" if other_names else ""
        else:
            message += f": modern, general, free ({treebank.licence})"
            message += f" and {treebank.token_count:,} tokens"
    if other_names:
        message += f". Other treebanks: {', '.join(other_names)}"
    return f"{message}."


def _rank_local_treebanks(lang: str, ud_dir: Path) -> list[str]:
    """Returns the codes that `ud_dir` uses: catalogued treebanks first, then unknown ones."""
    training_paths = list(ud_dir.glob("*/*-ud-train*.conllu"))
    local_names = {path.name.partition("-ud-")[0] for path in training_paths}
    local_repositories = {path.parent.name for path in training_paths}
    treebanks = [
        treebank
        for treebank in load_catalogue().values()
        if treebank.lang == lang and treebank.has_text
    ]
    names = []
    for treebank in _sort_by_penalties(treebanks):
        for alias in list_aliases(treebank.name):
            if alias.name in local_names or alias.repository in local_repositories:
                names.append(alias.name)
                break
    names += sorted(
        name
        for name in local_names
        if "_" in name and get_treebank_language(name) == lang and not find_treebank(name)
    )
    if not names:
        validate_language_code(lang)
        raise ParameterError(f"{ud_dir} has no training file for the language {lang!r}.")
    return names


def _sort_by_penalties(treebanks: Sequence[Treebank]) -> list[Treebank]:
    """Puts the best treebank first. Ties keep the catalogue's order, which is by size."""
    return sorted(treebanks, key=_list_penalties)


def _list_penalties(treebank: Treebank) -> list[tuple[int, str]]:
    """Returns the severity and description of each disadvantage, the most severe first."""
    token_count, caveat = treebank.token_count or 0, treebank.caveat
    checks = [
        (not treebank.has_text, "ships without its text"),
        (caveat == _TEST_ONLY_CAVEAT, "has no training file"),
        ("ND" in treebank.licence, "has a licence that allows no derivatives"),
        (caveat not in ("", _TEST_ONLY_CAVEAT), f"has a caveat ({caveat})"),
        (token_count < _MIN_TOKEN_COUNT, "is small" if token_count else "is of unknown size"),
        ("NC" in treebank.licence, "has a non-commercial licence"),
        (token_count > _MAX_TOKEN_COUNT, "is very large"),
    ]
    return [(-index, description) for index, (applies, description) in enumerate(checks) if applies]
