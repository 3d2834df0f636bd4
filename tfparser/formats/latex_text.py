"""Escapes text for LaTeX, and selects a font for each script in it."""

from functools import cache

import regex

from tfparser.text.word_forms import normalize_unicode

_REPLACEMENTS = str.maketrans(
    {character: f"\\{character}" for character in "#$%_{}"}
    | {character: f"{{{character}}}" for character in "[]*"}  # They may follow `\\` or `\&`.
    | {
        "&": r"\symbol{38}",  # `\&` separates the words of a `deptext`.
        "\\": r"\textbackslash{}",
        "^": r"\textasciicircum{}",
        "~": r"\textasciitilde{}",
        "|": r"\textbar{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        '"': r"\textquotedbl{}",
        "'": r"\textquotesingle{}",
        "`": r"\textasciigrave{}",
    }
)
_LIGATURE_BOUNDARY = regex.compile(r"(?<=[-–])(?=-)|(?<=,)(?=,)|(?<=[!?‘])(?=‘)|(?<=’)(?=’)")
# The characters that pdfLaTeX sets in the encodings T1 and TS1, and that Latin Modern has.
_T1_CHARACTERS = r" -~\xa0-\xac\xae-ĥĨ-ķĹ-ľŁ-ňŊ-ťŨ-žȘ-ț–—‘’‚“”„†‡•…‰‹›€™"
_T1_TEXT = regex.compile(f"[{_T1_CHARACTERS}]*")
_LATIN_MODERN_TEXT = regex.compile(f"[{_T1_CHARACTERS}ƠơƯưẠ-ỹ]*")  # with Vietnamese
_LEFT_TO_RIGHT_UNIT = regex.compile(r"\w+(?:[-.,:/ ]\w+)*|.")
_RIGHT_TO_LEFT_FONTS = {
    "Arabic": "Noto Naskh Arabic",
    "Hebrew": "Noto Serif Hebrew",
    "Syriac": "Noto Sans Syriac",
    "Thaana": "Noto Sans Thaana",
}
_COMPLEX_SCRIPTS = """Bengali Devanagari Ethiopic Gujarati Gurmukhi Kannada Khmer Lao Malayalam
    Myanmar Oriya Sinhala Tamil Telugu Thai""".split()
# Each name gives a macro such as `\treeHebrew`.
_FONTS = _RIGHT_TO_LEFT_FONTS | {
    **{script: f"Noto Sans {script}" for script in (*_COMPLEX_SCRIPTS, "Coptic", "Gothic")},
    "Tibetan": "Noto Serif Tibetan",
    "Chinese": "Noto Serif CJK SC",
    "Japanese": "Noto Serif CJK JP",
    "Korean": "Noto Serif CJK KR",
    "Symbols": "DejaVu Sans",
    "Unicode": "DejaVu Serif",  # Cyrillic, Greek, Armenian, Georgian and extended Latin
}
_SHAPED_SCRIPTS = (*_RIGHT_TO_LEFT_FONTS, *_COMPLEX_SCRIPTS, "Tibetan")
_KANA = regex.compile(r"[\p{Hiragana}\p{Katakana}]")


@cache
def _compile_run_pattern() -> regex.Pattern[str]:
    """Returns a pattern that matches a run of one script, in the group of its name in `_FONTS`."""
    character_classes = {name: rf"\p{{{name}}}" for name in (*_SHAPED_SCRIPTS, "Coptic", "Gothic")}
    character_classes["Arabic"] += r"\u0600-\u06ff"
    character_classes["Devanagari"] += "।॥"
    character_classes |= {
        "Korean": r"\p{Hangul}",
        "Chinese": r"\p{Han}\p{Hiragana}\p{Katakana}\u3000-\u30ff\uff00-\uffef",
        "Symbols": r"\u2100-\u2121\u2123-\u2bff\U0001f000-\U0001faff",
    }
    return regex.compile(
        "|".join(
            rf"(?P<{name}>[{characters}][{characters}\p{{M}}\u200c\u200d]*)"
            for name, characters in character_classes.items()
        )
    )


class LatexEscaper:
    """Escapes the strings of one document, and records the fonts that they need."""

    def __init__(self) -> None:
        self._font_names: set[str] = set()
        self._han_font_name = "Chinese"
        self._requires_xetex = False

    @property
    def engine(self) -> str:
        """The program that compiles the strings escaped so far."""
        return "xelatex" if self._requires_xetex else "pdflatex"

    def select_han_font(self, sentence_text: str) -> None:
        """Selects the Japanese forms of Han characters if `sentence_text` has kana."""
        self._han_font_name = "Japanese" if _KANA.search(sentence_text) else "Chinese"

    def escape_text(self, text: str) -> str:
        """Returns LaTeX code that prints `text`, which may not contain control characters."""
        if text.isascii() and text.isalnum():
            return text
        if _T1_TEXT.fullmatch(text := normalize_unicode(text)):
            return _escape_special_characters(text)
        self._requires_xetex = True
        runs = list(_compile_run_pattern().finditer(text))
        is_right_to_left = any(run.lastgroup in _RIGHT_TO_LEFT_FONTS for run in runs)

        def escape_between_runs(span: str) -> list[str]:
            units = _LEFT_TO_RIGHT_UNIT.findall(span) if is_right_to_left else [span]
            return [
                _escape_special_characters(unit)
                if _LATIN_MODERN_TEXT.fullmatch(unit)
                else self._apply_font("Unicode", unit)
                for unit in units
            ]

        parts, end = [], 0
        for run in runs:
            name = self._han_font_name if run.lastgroup == "Chinese" else str(run.lastgroup)
            parts += [*escape_between_runs(text[end : run.start()]), self._apply_font(name, run[0])]
            end = run.end()
        parts += escape_between_runs(text[end:])
        # XeTeX reverses the characters within a run, but not the order of the runs.
        return "".join(reversed(parts) if is_right_to_left else parts)

    def format_font_setup(self) -> str:
        """Returns the lines of the preamble that the strings escaped so far need."""
        if not self._requires_xetex:
            return r"""\usepackage{iftex}
\ifPDFTeX\usepackage[T1]{fontenc}\usepackage{lmodern}\fi"""
        lines = [r"\usepackage{iftex}", r"\RequireXeTeX", r"\usepackage{fontspec}"]
        lines.append(r"\tracinglostchars=2 % Reports a character that its font lacks.")
        for name in sorted(self._font_names):
            script = f"Script={name}, " if name in _SHAPED_SCRIPTS else ""
            lines.append(rf"\newfontfamily\tree{name}{{{_FONTS[name]}}}[{script}Scale=0.9]")
        return "\n".join(lines)

    def _apply_font(self, name: str, text: str) -> str:
        self._font_names.add(name)
        return rf"{{\tree{name}{{}}{_escape_special_characters(text)}}}"


def _escape_special_characters(text: str) -> str:
    return _LIGATURE_BOUNDARY.sub(r"\\kern0pt{}", text.translate(_REPLACEMENTS))
