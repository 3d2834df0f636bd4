"""Extracts the prose of HTML, with its source offsets."""

import html
import re
from collections import Counter
from html.parser import HTMLParser

import regex

from tfparser.formats.mapped_text import MappedText

_BLOCK_TAGS = frozenset(
    """address article aside blockquote body caption center dd details dialog dir div dl dt
    fieldset figcaption figure footer form h1 h2 h3 h4 h5 h6 header hgroup hr html legend li
    listing main menu nav ol p pre search section summary table tbody td tfoot th thead tr ul
    xmp""".split()
)
_VOID_TAGS = frozenset(
    "area base basefont br col embed frame hr img input link meta param source track wbr".split()
)
# These are displayed as objects, and so separate the words on either side.
_OBJECT_TAGS = frozenset(
    "audio button canvas embed iframe img input math object select svg textarea video".split()
)
_EXCLUDED_TAGS = _OBJECT_TAGS.union(
    """datalist listing nav noembed noframes noscript plaintext pre rp rt script search style
    template title xmp""".split()
)
_EXCLUDED_ROLES = frozenset("doc-backlink doc-noteref menu menubar navigation search".split())
_HIDING_STYLE = re.compile(r"(?<![\w-])display\s*:\s*none", re.IGNORECASE)

# For a start tag, the open elements that it closes, because their end tags are optional.
_CLOSED_TAGS = {tag: {"p"} for tag in _BLOCK_TAGS} | {
    tag: {"p", *tags.split(), *descendants.split()}
    for tags, descendants in [
        ("li", ""), ("dd dt", ""), ("td th", ""), ("tr", "td th"),
        ("tbody tfoot thead", "caption colgroup td th tr"),
    ]
    for tag in tags.split()
} | {"rp": {"rp", "rt"}, "rt": {"rp", "rt"}, "rb": {"rp", "rt"}}  # fmt: skip

_LINE_BREAK, _PARAGRAPH_BREAK = "\n", "\n\n"
_NO_BREAK_SPACES = ("\xa0", "\u202f")
_TEXT_PART = re.compile(
    r"(?P<reference>&(?:#[0-9]{1,32}|#[xX][0-9a-fA-F]{1,32}|[a-zA-Z0-9]{1,32});?)"
    r"|\s+|[^\s&]+(?: [^\s&]+)*+|&"
)
_UNSPACED = regex.compile(r"[\p{Han}\p{scx=Hiragana}\p{scx=Katakana}\u3001-\u303f\uff01-\uff60]")
_ANCHOR_SYMBOL = re.compile(r"[\s¶§#↩↑^🔗\u200b\ufe0e\ufe0f\ue000-\uf8ff]+")


def extract_html_prose(source: str) -> MappedText:
    """Returns the prose of the HTML document or fragment `source`."""
    prose = MappedText()
    ProseExtractor(prose).extract_fragment(source, 0)
    return prose


class ProseExtractor(HTMLParser):
    """Appends the visible text of HTML to `prose`, and collapses whitespace as a browser does."""

    def __init__(self, prose: MappedText) -> None:
        super().__init__()
        self._prose = prose
        self._last_character = ""
        self._link_start = 0  # The length of `prose` at the last `<a>`.

    def extract_fragment(self, source: str, offset: int) -> None:
        """Extracts `source`, which starts at `offset`. It begins a paragraph outside any tag."""
        self.reset()
        self._source, self._source_offset = source, offset
        self._line_starts = [0, *(match.end() for match in re.finditer("\n", source))]
        self._open_tags: list[str] = []
        self._open_counts = Counter[str]()
        self._excluded_depth: int | None = None  # The outermost excluded one in `_open_tags`.
        self._separator = _PARAGRAPH_BREAK  # It is written before the next text.
        self._has_wrapped = self._follows_link = self._is_in_anchor_link = False
        self.feed(source)
        self.close()

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        closed_tags = _CLOSED_TAGS.get(tag, ())
        while self._open_tags and self._open_tags[-1] in closed_tags:
            self._close_element()
        attributes = {name: value or "" for name, value in attrs}
        if self._excluded_depth is None:
            self._separate_words(tag)
            if tag not in _VOID_TAGS and _is_excluded(tag, attributes):
                self._excluded_depth = len(self._open_tags)
        if tag == "a":
            self._is_in_anchor_link = attributes.get("href", "").startswith("#")
            self._link_start = len(self._prose)
        if tag not in _VOID_TAGS:
            self._open_tags.append(tag)
            self._open_counts[tag] += 1

    def handle_endtag(self, tag: str) -> None:
        if self._open_counts[tag]:
            while self._close_element() != tag:
                pass
        if tag in _BLOCK_TAGS and self._excluded_depth is None:
            self._separator = _PARAGRAPH_BREAK

    def handle_data(self, data: str) -> None:
        if self._excluded_depth is not None:
            return
        # A link within the page is a permalink if it is a symbol, and a footnote if it is raised.
        if self._is_in_anchor_link and (self._open_counts["sup"] or _ANCHOR_SYMBOL.fullmatch(data)):
            if data.isspace():
                self._add_whitespace(data)
            return
        # `data` has its references decoded, so the source is read again for their offsets.
        line_number, column = self.getpos()
        start = self._line_starts[line_number - 1] + column
        end = start + len(data) if self._source[start] == "<" else self._source.find("<", start)
        for match in _TEXT_PART.finditer(
            self._source, start, len(self._source) if end < 0 else end
        ):
            text, (start, end) = match[0], match.span()
            if match.lastgroup and (decoded := html.unescape(text)) != text:
                # Without a semicolon, a reference may be only a prefix, as in `&copy2020`.
                suffix = decoded[1:] if decoded[1:].isascii() and text.endswith(decoded[1:]) else ""
                self._add_text(decoded.removesuffix(suffix), start, end - len(suffix))
                text, start = suffix, end - len(suffix)
            self._add_text(text, start, end)

    def _close_element(self) -> str:
        """Closes the innermost open element, and returns its tag."""
        tag = self._open_tags.pop()
        self._open_counts[tag] -= 1
        if self._excluded_depth == len(self._open_tags):
            self._excluded_depth = None
        if tag == "a":
            self._follows_link = len(self._prose) > self._link_start
            self._is_in_anchor_link = False
        return tag

    def _separate_words(self, tag: str) -> None:
        """Updates the pending separator for the start of an element."""
        if tag in _BLOCK_TAGS:
            self._separator = _PARAGRAPH_BREAK
        elif tag == "br":
            self._separator = _PARAGRAPH_BREAK if "\n" in self._separator else _LINE_BREAK
        elif tag in _OBJECT_TAGS or (tag == "a" and self._follows_link):
            self._add_whitespace("\n")

    def _add_whitespace(self, whitespace: str) -> None:
        if not self._separator and whitespace in _NO_BREAK_SPACES:
            self._separator = whitespace
        elif "\n" not in self._separator:
            self._separator = " "
            self._has_wrapped |= "\n" in whitespace or "\r" in whitespace

    def _add_text(self, text: str, start: int, end: int) -> None:
        if text.isspace():
            self._add_whitespace(text)
        elif text:
            start, end = start + self._source_offset, end + self._source_offset
            if self._last_character and not self._is_wrap_within_word(text[0]):
                self._prose.append(self._separator, start, start)
            self._prose.append(text, start, end)
            self._separator, self._last_character = "", text[-1]
            self._has_wrapped = self._follows_link = False

    def _is_wrap_within_word(self, next_character: str) -> bool:
        """Returns whether the separator is a line wrap in Chinese or Japanese, and so no space."""
        return (
            self._has_wrapped
            and self._separator == " "
            and all(map(_UNSPACED.match, self._last_character + next_character))
        )


def _is_excluded(tag: str, attributes: dict[str, str]) -> bool:
    """Returns whether an element is code, a control, navigation or hidden."""
    if tag in _EXCLUDED_TAGS:
        return True
    if not attributes or tag in ("html", "body"):  # Scripts unhide these once the page is loaded.
        return False
    return (
        attributes.get("hidden", "until-found") != "until-found"
        or attributes.get("role") in _EXCLUDED_ROLES
        # On a block, this also marks the visible page behind an open dialog.
        or (attributes.get("aria-hidden") == "true" and tag not in _BLOCK_TAGS)
        or bool(_HIDING_STYLE.search(attributes.get("style", "")))
    )
