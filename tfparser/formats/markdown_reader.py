"""Extracts the prose of Markdown, with its source offsets.

markdown-it reports the lines of a block, and no offsets. There are three steps, each of which
maps its text to that of the previous one: the content of each block is located in its lines; the
content is converted to minimal HTML; and the HTML reader extracts the prose, so that embedded HTML
is treated as it is in a page.
"""

import html
import re
from collections.abc import Callable, Iterator
from functools import cache
from itertools import pairwise
from typing import Any

from markdown_it import MarkdownIt, rules_inline
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from mdit_py_plugins.admon import admon_plugin
from mdit_py_plugins.footnote import footnote_plugin

from tfparser.formats.html_reader import ProseExtractor
from tfparser.formats.mapped_text import MappedText

type _InlineRule = Callable[[StateInline, bool], bool]

# A byte order mark, and YAML or TOML front matter. Before a blank line, `---` is a thematic break.
_PREAMBLE = re.compile(
    r"\ufeff?(?:(---|\+\+\+)[ \t]*\r?\n(?![ \t]*\r?\n)(?:.*\n)*?(?:\1|\.\.\.)[ \t\r]*$)?",
    re.MULTILINE,
)
_LINE_END = re.compile("\n")
_ESCAPED_PART = re.compile(r"[<&]|[^<&]+")
_ESCAPES = {"<": "&lt;", "&": "&amp;"}
_MAX_NESTING = 100  # The parser drops deeper blocks. A list takes two levels.


def extract_markdown_prose(source: str) -> MappedText:
    """Returns the prose of `source`, which is CommonMark with GitHub's extensions."""
    parser, environment = _create_parser(), dict[str, Any]()
    contents = MappedText()
    markup = MappedText(contents)
    boundaries = [0]
    for block, offset, content in _locate_blocks(source, environment, contents):
        if block.type == "html_block":
            markup.append(content, offset)
        else:
            tokens = parser.inline.parse(content, parser, environment, [])
            _render_inline_tokens(tokens, content, offset, markup)
        boundaries.append(len(markup))
    prose = MappedText(markup)
    extractor = ProseExtractor(prose)
    for start, end in pairwise(boundaries):  # An unclosed tag affects only its own block.
        extractor.extract_fragment(markup.text[start:end], start)
    return prose


@cache
def _create_parser() -> MarkdownIt:
    options = {"tasklists": True, "alerts": True, "maxNesting": _MAX_NESTING}
    parser = MarkdownIt("commonmark", options).enable(["table", "strikethrough"])
    parser.use(footnote_plugin, inline=False, move_to_end=False).use(admon_plugin)
    parser.core.ruler.enableOnly(["normalize", "block"])
    parser.inline.ruler2.disable("fragments_join")
    parser.normalizeLinkText = lambda link: link  # type: ignore[method-assign]
    for name, rule in [
        ("link", rules_inline.link),
        ("image", rules_inline.image),
        ("backticks", rules_inline.backtick),
    ]:
        parser.inline.ruler.at(name, _record_span(rule))
    return parser


def _record_span(rule: _InlineRule) -> _InlineRule:
    """Wraps `rule`, so that the last token that it creates has the span of the whole construct."""

    def apply_rule(state: StateInline, silent: bool) -> bool:
        start, token_count = state.pos, len(state.tokens)
        has_matched = rule(state, silent)
        if has_matched and len(state.tokens) > token_count:
            state.tokens[-1].meta["span"] = start, state.pos
        return has_matched

    return apply_rule


def _locate_blocks(
    source: str, environment: dict[str, Any], contents: MappedText
) -> Iterator[tuple[Token, int, str]]:
    """Appends each block of text or HTML to `contents`, and yields it with its offset and text."""
    source = re.sub(r"\r(?!\n)", "\n", source).replace("\0", "\ufffd")  # As the parser does.
    preamble = _PREAMBLE.match(source)
    position = preamble.end() if preamble else 0
    line_ends = (match.end() for match in _LINE_END.finditer(source, position))
    line_starts = [position, *line_ends, len(source)]
    blocks = _create_parser().parse(source[position:], environment)
    for container, block in zip(["", *(block.type for block in blocks)], blocks, strict=False):
        if block.type not in ("inline", "html_block") or not block.map or not block.content:
            continue
        if container in ("admonition_title_open", "alert_title_open"):  # Generated labels.
            continue
        # The plugin for display math takes quadratic time if delimiters are not closed.
        if block.content.startswith("$$") and block.content.endswith("$$"):
            continue
        offset, lines = len(contents), []
        for line_index, line in enumerate(
            block.content.removesuffix("\n").split("\n"), block.map[0]
        ):
            start, end = line_starts[line_index : line_index + 2]
            lines.append(line := line.lstrip(" \t"))  # Indentation may have had its tabs expanded.
            if container in ("th_open", "td_open"):
                start = source.find(line.replace("|", r"\|"), max(start, position), end)
                for index, part in enumerate(line.split("|")):
                    start += bool(index)  # The parser has removed the backslash before a pipe.
                    contents.append(part := "|" * bool(index) + part, start)
                    start += len(part)
                position = start
            else:
                # The last occurrence is not within the markers of the enclosing lists and quotes.
                contents.append(line, source.rfind(line, start, end))
            contents.append("\n", end, end)
        yield block, offset, "\n".join(lines)


def _render_inline_tokens(
    tokens: list[Token], content: str, offset: int, markup: MappedText
) -> None:
    """Appends `tokens` to `markup` as HTML. They cover `content`, which starts at `offset`."""

    def append_text(text: str, start: int) -> None:
        for match in _ESCAPED_PART.finditer(text):
            start_offset, end_offset = (offset + start + index for index in match.span())
            markup.append(_ESCAPES.get(match[0], match[0]), start_offset, end_offset)

    position = 0
    for token in tokens:
        text = _get_source_text(token)
        if "span" in token.meta:
            start, position = token.meta["span"]
        else:
            start = content.find(text, position)
            position = start + len(text)
        match token.type:
            case "text":
                append_text(text, start)
            case "text_special" if token.info == "escape":
                append_text(token.content, position - len(token.content))
            case "text_special":
                markup.append(html.escape(token.content), offset + start, offset + position)
            case "code_inline":
                code = content[start + len(text) : position - len(text)].rstrip()
                append_text(code.lstrip(), start + len(text) + len(code) - len(code.lstrip()))
            case "html_inline" | "softbreak":
                markup.append(text, offset + start)
            case "hardbreak":
                markup.append("<br>", offset + start, offset + position)
            case "image":
                markup.append("<img>", offset + start, offset + position)
            case "link_open":
                is_anchor_link = str(token.attrGet("href")).startswith("#")
                tag = '<a href="#">' if is_anchor_link else "<a>"
                markup.append(tag, offset + start, offset + position)
            case "link_close":
                markup.append("</a>", offset + position - 1, offset + position)


def _get_source_text(token: Token) -> str:
    """Returns the source text of `token`, or its delimiter if it has a recorded span."""
    match token.type:
        case "text" | "html_inline":
            return token.content
        case "softbreak" | "hardbreak":
            return "\n"
        case "link_open":
            return "<" if token.markup == "autolink" else "["
        case "link_close":
            return ">" if token.markup == "autolink" else ""
        case "footnote_ref":
            return f"[^{token.meta['label']}]"
    return token.markup
