"""Selects the reader of a markup format. Each reader is imported when it is first needed."""

from tfparser.formats.mapped_text import MappedText


def extract_prose(source: str, input_format: str) -> MappedText:
    """Extracts the prose of a document.

    Args:
        source: The whole document.
        input_format: One of `MARKUP_FORMATS`.

    Returns:
        Raw text with a blank line between blocks, and its offsets in `source`.
    """
    if input_format == "markdown":
        from tfparser.formats.markdown_reader import extract_markdown_prose

        return extract_markdown_prose(source)
    from tfparser.formats.html_reader import extract_html_prose

    return extract_html_prose(source)
