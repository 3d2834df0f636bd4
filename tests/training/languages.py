"""A few sentences of a synthetic language, to transfer the sample's English to."""

from pathlib import Path

from tests.helpers import format_row

# Cyrillic, verb last, with its own XPOS tags, lemma rules, features and label subtype.
FOREIGN = "".join(
    f"# text = {noun}лар {verb}ды.\n"
    + format_row(1, f"{noun}лар", 2, "nsubj:own", noun, "NOUN", "зат", "Case=Nom")
    + format_row(2, f"{verb}ды", 0, "root", verb, "VERB", "етіс", misc="SpaceAfter=No")
    + format_row(3, ".", 2, "punct", ".", "PUNCT", "нүкте")
    + "\n"
    for noun in ("бала", "ана", "қала")
    for verb in ("бар", "қал")
)


def write_text_file(name, text):
    """Writes `text` to the file `name`, and returns `name`."""
    Path(name).write_text(text, "utf-8")
    return name
