"""The README of a model directory: what the model predicts, its training data and its scores.

A user's notes are found by rendering the old model's card again and comparing it with the file.
So the wording here is stored data: a reworded line of an existing card would become a note.
"""

import difflib
import re
from collections.abc import Iterator, Sequence
from typing import Any

from tfparser.config.keys import Config
from tfparser.storage.provenance import Provenance, Scores, summarize_fold_scores

_MARKUP_PATTERN = re.compile(r"[\\`*\[\]<>&|~#!]|\b_|_\b")
_PERMISSIVE_LICENCE = "MIT"  # requires only attribution, so the other sources decide
_SHARE_ALIKE_LICENCE = "CC BY-SA 4.0"
# A work derived from data under these licences may be published under `_SHARE_ALIKE_LICENCE`.
_COMPATIBLE_LICENCE_PATTERN = re.compile(r"CC BY( [\d.]+)?|CC BY-SA [\d.-]+|CC0|public domain")
_NOTES_HEADING = "## Notes"
_FULL_VOCABULARY_NOTICE = (
    "The vocabulary holds words of the training text, names included. "
    "`sentence_hashes.txt` shows whether a given sentence was in it."
)
_PRUNED_VOCABULARY_NOTICE = (
    "Of its own training data, the vocabulary holds only common words, and no names, long numbers "
    "or addresses. `sentence_hashes.txt` shows whether a given sentence was in the gold data."
)
_NO_SCORES_NOTICE = "None: the model was trained without dev data or folds."


def render_model_card(config: Config, tag_columns: Sequence[str], provenance: Provenance) -> str:
    """Renders a model's README.

    Args:
        config: The model's config.
        tag_columns: The columns for which the model has a tag classifier.
        provenance: The model's sources and scores.

    Returns:
        The Markdown text.
    """
    languages = ", ".join(map(_escape_markup, filter(None, provenance.languages)))
    input_description = "raw text or words" if config.has_segmenter else "words"
    if config.input_columns:
        input_description = f"words with their {_format_columns(config.input_columns)}"
        tag_columns = []
    output_description = _format_columns([*tag_columns, "head", "deprel"])
    lines = [
        f"# A tfparser model{languages and f' for {languages}'}",
        "",
        f"It reads {input_description}, and predicts {output_description}. "
        f"It was trained with tfparser {provenance.tfparser_version}; "
        "`config.json` has the settings.",
        "",
        "## Data and credit",
        "",
        *map(_describe_source, provenance.sources),
        "",
        "## Licence",
        "",
        _describe_licence(provenance.sources),
        "",
        _PRUNED_VOCABULARY_NOTICE if config.common_forms else _FULL_VOCABULARY_NOTICE,
        "",
        "## Scores",
        "",
        *(list(_describe_scores(provenance)) or [_NO_SCORES_NOTICE]),
        "",
    ]
    # A file name may contain surrogates, which UTF-8 cannot encode.
    return "\n".join(lines).encode(errors="replace").decode()


def append_user_notes(new_card: str, edited_card: str, generated_card: str) -> str:
    """Carries a user's edits over to a new card.

    Args:
        new_card: The card of the new model.
        edited_card: The content of the old model's README.
        generated_card: The old model's card as it was generated.

    Returns:
        `new_card`, followed by a section with the lines that the user added or changed, if any.
    """
    edited_lines = edited_card.splitlines()
    matcher = difflib.SequenceMatcher(None, generated_card.splitlines(), edited_lines, False)
    passages = (
        "\n".join(edited_lines[start:end]).strip("\n")
        for operation, _, _, start, end in matcher.get_opcodes()
        if operation != "equal"
    )
    notes = "\n\n".join(filter(None, passages)).replace(f"{_NOTES_HEADING}\n\n", "")
    return f"{new_card}\n{_NOTES_HEADING}\n\n{notes}\n" if notes else new_card


def _escape_markup(text: str) -> str:
    """Escapes `text`, which comes from the user and must not be read as Markdown or HTML."""
    return _MARKUP_PATTERN.sub(r"\\\g<0>", " ".join(text.split()))


def _format_columns(columns: Sequence[str]) -> str:
    return ", ".join(column.upper() for column in columns)


def _describe_source(source: dict[str, Any]) -> str:
    if "treebank" in source:
        release = " ".join(filter(None, ["Universal Dependencies", source["release"]]))
        text = f"The treebank {_escape_markup(source['treebank'])} of "
        text += f"[{release}](https://universaldependencies.org)"
    elif "backbone" in source:
        backbone = _escape_markup(source["backbone"])
        text = f"The pretrained encoder {backbone}, which is not in this folder"
    elif "text" in source:
        text = f"The text {_escape_markup(source['text'])}, model-labelled"
    elif "lexicon" in source:
        text = f"The lexicon {_escape_markup(source['lexicon'])}"
    else:
        text = f"The file {_escape_markup(source.get('file') or source['vectors'])}"
    if "via" in source:
        text += f", through the model {_escape_markup(source['via'])}"
    text += f". Licence: {_escape_markup(source['licence'] or 'not known')}."
    if files := source.get("files"):
        text += f" Trained on {_escape_markup('; '.join(files))}."
    if contributors := source.get("contributors"):
        text += f" Annotated by {_escape_markup('; '.join(contributors))}."
    return f"- {text}"


def _describe_licence(sources: list[dict[str, Any]]) -> str:
    licences = {source["licence"] for source in sources} - {_PERMISSIVE_LICENCE}
    if _SHARE_ALIKE_LICENCE in licences:
        licences = {_SHARE_ALIKE_LICENCE} | {
            name for name in licences if not _COMPATIBLE_LICENCE_PATTERN.fullmatch(name or "")
        }
    licence, *other_licences = licences or {_PERMISSIVE_LICENCE}
    if not licence or other_licences:
        return "Each source's licence bears on whether you may share the model."
    return (
        f"{_escape_markup(licence)}, as its data. Keep the credit above when you share the model."
    )


def _describe_scores(provenance: Provenance) -> Iterator[str]:
    for setting, scores in provenance.test_scores.items():
        yield f"- Test, {setting}: {_format_scores(scores)}"
    if not provenance.test_scores:
        for row in provenance.language_scores:
            yield f"- Test, raw text, {_escape_markup(row['test_file'])}: LAS {row['las']:.2f}"
    for setting, scores in provenance.dev_scores.items():
        if scores:
            yield f"- Dev, which chose the epoch, {setting}: {_format_scores(scores)}"
    if fold_scores := provenance.fold_scores:
        summary = ", ".join(summarize_fold_scores(fold_scores))
        yield f"- {len(fold_scores)} folds, from given words: {summary}"


def _format_scores(scores: Scores) -> str:
    return ", ".join(f"{metric} {score:.2f}" for metric, score in scores.items())
