"""Converts sentences to and from the `TokenList` of the `conllu` library.

A `TokenList` stores comments in a dictionary, so of several comments with the same key only the
last is preserved. `conllu` is imported on first use, to keep `import tfparser` fast.
"""

import sys
from typing import TYPE_CHECKING, Any

from tfparser.text.conllu_parser import parse_conllu
from tfparser.text.sentence import Sentence
from tfparser.text.word import BLANK

if TYPE_CHECKING:
    from conllu import TokenList


def to_token_list(sentence: Sentence) -> TokenList:
    """Converts `sentence` to a `conllu.TokenList`, with its comments as the metadata."""
    import conllu
    from conllu.parser import DEFAULT_FIELD_PARSERS, DEFAULT_FIELDS

    tokens = []
    for row in sentence.get_rows():
        # `conllu.parse` is not used, because it also splits columns at two spaces.
        cells = row.to_line().split("\t")
        token = conllu.Token(zip(DEFAULT_FIELDS, cells, strict=True))
        for index, name in enumerate(DEFAULT_FIELDS):
            if name in DEFAULT_FIELD_PARSERS:
                token[name] = DEFAULT_FIELD_PARSERS[name](cells, index)
        tokens.append(token)
    comments = (comment[1:].partition("=") for comment in sentence.comments)
    metadata = {key.strip(): value.strip() if equals else None for key, equals, value in comments}
    return conllu.TokenList(tokens, conllu.Metadata(metadata))


def from_token_list(tokens: TokenList) -> Sentence:
    """Converts a `conllu.TokenList` to a sentence.

    Args:
        tokens: The token list. Missing fields become `_`, and non-standard fields are dropped.

    Returns:
        A new sentence, with the metadata as its comments.

    Raises:
        InputError: If `tokens` is not valid CoNLL-U, as when its ids are not consecutive.
    """
    from conllu.parser import DEFAULT_FIELDS
    from conllu.serializer import serialize_field

    lines = [
        f"# {key}" if value is None else f"# {key} = {value}"
        for key, value in tokens.metadata.items()
        if key != "global.columns"
    ]
    for token in tokens:
        cells = (serialize_field(token.get(name)) or BLANK for name in DEFAULT_FIELDS)
        lines.append("\t".join(cells))
    return next(parse_conllu(lines, "<TokenList>"), Sentence([]))


def convert_if_token_list(item: Any) -> Any:
    """Returns `item` as a `Sentence` if it is a `conllu.TokenList`, and otherwise unchanged."""
    # No `TokenList` can exist before its module has been imported.
    token_list_class = getattr(sys.modules.get("conllu.models"), "TokenList", ())
    return from_token_list(item) if isinstance(item, token_list_class) else item
