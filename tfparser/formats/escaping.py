"""Replaces the characters that a terminal, XML or TeX would not display as text."""

import regex

_CONTROL = regex.compile(r"[\p{Cc}\p{Cs}\p{Zl}\p{Zp}\u202a-\u202e\u2066-\u2069\ufffe\uffff]")


def escape_control_characters(text: str) -> str:
    """Returns `text` with escapes such as `\\x1b` for control characters and noncharacters."""
    if text.isprintable():
        return text
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)
