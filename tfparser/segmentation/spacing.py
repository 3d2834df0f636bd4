"""Reconstructs raw text from annotated sentences."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from tfparser.segmentation.characters import get_shape_class, is_unspaced
from tfparser.text.sentence import NO_SPACE_AFTER, Sentence
from tfparser.text.word import BLANK

_SAMPLE_SIZE = 2_000  # sentences inspected to detect `SpaceAfter`


class SurfaceToken(NamedTuple):
    """A surface token with its words and spacing."""

    form: str
    words: list[str]
    space_after: bool
    upos: str = BLANK  # of its first word


def has_spacing_annotations(sentences: Sequence[Sentence]) -> bool:
    """Returns whether `sentences` use `SpaceAfter`, so that its absence means a space."""
    tokens = (token for sentence in sentences[:_SAMPLE_SIZE] for token, _ in sentence.tokens())
    return any(NO_SPACE_AFTER in token.misc for token in tokens)


def get_surface_tokens(sentence: Sentence, has_spacing: bool) -> list[SurfaceToken]:
    """Returns the surface tokens of `sentence`.

    Spacing comes from `# text`, else from `SpaceAfter` if `has_spacing`, else from the scripts.
    """
    tokens = list(sentence.tokens())
    forms = [token.form.strip() or token.form for token, _ in tokens]
    if has_spacing:
        spaces = [NO_SPACE_AFTER not in token.misc.split("|") for token, _ in tokens]
    else:
        spaces = _infer_spaces(forms)
    if (text_spaces := find_spaces_in_text(sentence)) is not None:
        spaces[:-1] = text_spaces
    return [
        SurfaceToken(form, [word.form for word in words], space, words[0].upos)
        for form, (_, words), space in zip(forms, tokens, spaces, strict=True)
    ]


def find_spaces_in_text(sentence: Sentence) -> list[bool] | None:
    """Returns whether `# text` has a space between adjacent tokens, or None on a mismatch."""
    text, position, spaces = sentence.comment("text") or "", 0, []
    for token, _ in sentence.tokens():
        if not text.startswith(token.form, position):
            return None
        end = position = position + len(token.form)
        while text[position : position + 1].isspace():
            position += 1
        spaces.append(position > end)
    return spaces[:-1]


def starts_paragraph(sentence: Sentence) -> bool:
    """Returns whether `sentence` has a `newpar` or `newdoc` comment."""
    return any(
        comment[1:].lstrip().startswith(("newpar", "newdoc")) for comment in sentence.comments
    )


def generate_raw_text(sentences: Iterable[Sentence]) -> Iterator[str]:
    """Yields `sentences` as running text, with a blank line only between paragraphs."""
    sentences = iter(sentences)
    sample = list(islice(sentences, _SAMPLE_SIZE))
    has_spacing = has_spacing_annotations(sample)
    for sentence in chain(sample, sentences):
        yield "\n\n" * starts_paragraph(sentence)
        yield "".join(
            token.form + " " * token.space_after
            for token in get_surface_tokens(sentence, has_spacing)
        )


def _infer_spaces(forms: Sequence[str]) -> list[bool]:
    """Returns True after each of `forms`, except next to a Han or kana character."""
    starts_unspaced, ends_unspaced = (
        is_unspaced(np.array([get_shape_class(form[i]) for form in forms])) for i in (0, -1)
    )
    # The next sentence is unknown, so the script of this one decides for the last token.
    return (~(ends_unspaced | np.append(starts_unspaced[1:], starts_unspaced.any()))).tolist()
