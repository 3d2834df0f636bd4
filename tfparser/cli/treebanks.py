"""The `tfparser treebanks` command."""

from tfparser.cli.tables import print_table
from tfparser.treebanks.catalogue import Treebank, get_language_names, load_catalogue
from tfparser.treebanks.selection import rank_treebanks

_HEADERS = ("Treebank", "Repository", "Tokens", "Has text", "Licence", "Caveat")


def treebanks(*, lang: str | None = None) -> None:
    """List the treebanks of UD 2.17. `train --lang` selects the first one of a language.

    Example:
      tfparser treebanks --lang=en

      --lang=CODE   list only the treebanks of this language
    """
    catalogue = load_catalogue()
    languages = [lang] if lang else get_language_names()
    names = [name for language in languages for name in rank_treebanks(language, None)]
    print_table(_HEADERS, [_create_row(catalogue[name]) for name in names])


def _create_row(treebank: Treebank) -> tuple[str | int, ...]:
    return (
        treebank.name,
        treebank.repository,
        treebank.token_count or "?",
        "yes" if treebank.has_text else "no",
        treebank.licence or "?",
        treebank.caveat,
    )
