"""Whitespace between tokens, and its encoding in the MISC column."""

import regex

TEXT_BREAK = "\u2029\u2029"  # separates documents that are segmented in one call

# Soft hyphens, byte order marks and direction marks. Between letters they are part of the word.
INVISIBLE = r"[\xad\u061c\u200e\u200f\u202a-\u202e\u2060-\u2064\u2066-\u2069\ufeff]"
SEPARATOR = regex.compile(
    rf"[\s\p{{Cc}}\u200b]|{INVISIBLE}(?:(?<![\p{{L}}\p{{M}}].)|(?!\p{{L}}))",
)
LINE_BREAK = regex.compile(r"\r\n|[\n\r\x0b\x0c\x85\u2028\u2029]")
# A terminal's control sequence such as a colour, a hyperlink's target, or a character set.
_ANSI_SEQUENCE = regex.compile(
    r"\x1b(?:\[[0-?]{0,64}[ -/]?[@-~]|\][^\x07\x1b\n]{0,2048}(?:\x07|\x1b\\)|\([0B])"
)

_ESCAPES = {" ": r"\s", "\t": r"\t", "\n": r"\n"}


def mask_ansi_sequences(text: str) -> str:
    """Replaces each character of an ANSI sequence in `text` with a space."""
    if "\x1b" not in text:
        return text
    return _ANSI_SEQUENCE.sub(lambda match: " " * len(match[0]), text)


def format_spaces_after(whitespace: str, ends_text: bool = False) -> str:
    """Returns the `SpacesAfter` item for `whitespace`, or "" for a single space."""
    return (
        "" if whitespace == " " else _format_misc_item("SpacesAfter", whitespace, at_edge=ends_text)
    )


def format_spaces_before(whitespace: str) -> str:
    """Returns the `SpacesBefore` item for `whitespace` at the start of a document."""
    return _format_misc_item("SpacesBefore", whitespace.removeprefix("\ufeff"), at_edge=True)


def _format_misc_item(name: str, whitespace: str, at_edge: bool) -> str:
    """Returns "" for a line break or indentation, so that line wrapping changes no output."""
    whitespace = LINE_BREAK.sub("\n", whitespace).replace("\n\ufeff", "\n")
    if (at_edge or "\n" in whitespace) and not whitespace.strip(" \t\n"):
        return ""
    return f"{name}=" + "".join(_ESCAPES.get(char) or rf"\u{ord(char):04X}" for char in whitespace)
