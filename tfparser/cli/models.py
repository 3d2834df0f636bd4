"""The `tfparser models` command."""

from json import dumps
from typing import Any

from tfparser.api.models import open_model
from tfparser.cli.tables import print_table
from tfparser.errors import ParameterError
from tfparser.preprocessing.inventory import InventoryEntry, build_inventory
from tfparser.storage.bundled_models import MULTI, describe_bundled_models
from tfparser.treebanks.catalogue import get_language_code, get_language_names

# A model with fewer words gets a note.
_MIN_TRAINING_WORD_COUNT = 10_000
_MIN_TEST_WORD_COUNT = 1_000
_HEADERS_BY_KEY = {
    "name": "Model",
    "language": "Language",
    "training_words": "Training words",
    "las": "LAS",
    "test_file": "Test file",
    "size_mb": "MB",
    "licence": "Licence",
    "note": "Note",
}
_HEADERS_BY_COLUMN = {"upos": "UPOS", "xpos": "XPOS", "feats": "Feature", "deprel": "Label"}
_FOOTER = """
LAS is from raw text. The accurate models share an encoder of 1.1 GB, which is downloaded once.
--model=multi takes any language, listed or not.
`tfparser models NAME` lists the tags, features and labels of a model."""


def models(
    name: str | None = None,
    *,
    lang: str | None = None,
    treebank: str | None = None,
    json: bool = False,
) -> None:
    """List the bundled models, or the tags, features and labels of one model.

    Examples:
      tfparser models --lang=de
      tfparser models de

      NAME              a bundled model or a directory: list the values that it predicts,
                        with their frequencies in its training data
      --treebank=NAME   with NAME, as in `tfparser parse`
      --lang=CODE       without NAME, list only the models of this language
      --json            print JSON
    """
    if name is not None:
        if lang is not None:
            raise ParameterError(f"--lang conflicts with a model name. Received: {name!r}.")
        _print_inventory(name, treebank, json)
    elif treebank is not None:
        raise ParameterError(f"--treebank requires a model name. Received: {treebank!r}.")
    else:
        _print_bundled_models(lang, json)


def _print_inventory(name: str, treebank: str | None, as_json: bool) -> None:
    featurizer = open_model(name).select_treebank(treebank).featurizer
    inventory = build_inventory(featurizer)
    if as_json:
        columns = {
            column: [entry._asdict() for entry in entries] for column, entries in inventory.items()
        }
        header = {"model": name, "treebank": featurizer.treebank}
        print(dumps(header | columns, ensure_ascii=False, indent=1))
        return
    print(f"Model {name}, treebank {featurizer.treebank}. The counts are from its training data.")
    for column, entries in inventory.items():
        headers = [_HEADERS_BY_COLUMN[column], "Count", "% of words"]
        headers += ["% before head"] * (column == "deprel")
        print()
        print_table(headers, [_format_entry(entry)[: len(headers)] for entry in entries])


def _format_entry(entry: InventoryEntry) -> list[str | int | float]:
    return ["" if cell is None else cell for cell in entry]


def _print_bundled_models(lang: str | None, as_json: bool) -> None:
    code = lang and get_language_code(lang)
    rows = [
        row | {"language": get_language_names()[row["lang"]], "note": _format_notes(row)}
        for row in describe_bundled_models()
        if code in (None, row["lang"])
    ]
    if as_json:
        print(dumps(rows, ensure_ascii=False, indent=1))
    elif rows:
        cells = [[row[key] for key in _HEADERS_BY_KEY] for row in rows]
        print_table(list(_HEADERS_BY_KEY.values()), cells)
        print(_FOOTER)
    else:
        language_name = get_language_names().get(code or "", repr(lang))
        print(
            f"No bundled model was trained on {language_name}, or "
            f"scored on it. Parse with --model={MULTI}, correct thirty sentences, "
            f"and train on them with --init_from={MULTI}."
        )


def _format_notes(row: dict[str, Any]) -> str:
    notes = {
        "no training data": not row["training_words"],
        "little training data": 0 < row["training_words"] < _MIN_TRAINING_WORD_COUNT,
        "tiny test file": row["test_words"] < _MIN_TEST_WORD_COUNT,
    }
    return "; ".join(note for note, applies in notes.items() if applies)
