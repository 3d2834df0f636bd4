"""Converts sentences to a spaCy `Doc` whose text is exactly the parsed text."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import accumulate, pairwise
from typing import NamedTuple

from tfparser.errors import require_extra
from tfparser.text.sentence import NO_SPACE_AFTER, Sentence
from tfparser.text.word import BLANK, UPOS_TAGS, Word

with require_extra("spacy"):
    import spacy
    from spacy.errors import Errors
    from spacy.tokens import Doc
    from spacy.vocab import Vocab


class _SurfaceToken(NamedTuple):
    text: str
    words: list[Word]  # More than one only if their forms do not concatenate to `text`.
    trailing_whitespace: str


@dataclass(slots=True)
class _SpacyToken:
    text: str
    has_trailing_space: bool
    word: Word | None  # `None` for a whitespace token.
    head_index: int


def to_spacy(sentences: Sequence[Sentence], text: str, vocab: Vocab | None) -> Doc:
    """Converts sentences to a `Doc`.

    Args:
        sentences: The sentences of one document.
        text: The text that their offsets refer to. If empty, spacing is taken from MISC.
        vocab: The vocabulary of the result, or `None` for a shared multilingual one.

    Returns:
        A `Doc` with tags, lemmas and noun chunks, and with trees if all words have heads.
    """
    tokens = _create_spacy_tokens(sentences, text)

    def get_column(name: str, whitespace_value: str) -> list[str]:
        values = (getattr(token.word, name) if token.word else whitespace_value for token in tokens)
        return ["" if value == BLANK and name != "lemma" else value for value in values]

    is_parsed = all(sentence.has_all_heads for sentence in sentences)
    labels = ["ROOT" if label == "root" else label or "dep" for label in get_column("deprel", "")]
    doc = Doc(
        _get_default_vocab() if vocab is None else vocab,
        words=[token.text for token in tokens],
        spaces=[token.has_trailing_space for token in tokens],
        lemmas=get_column("lemma", " "),
        pos=[tag if tag in (*UPOS_TAGS, "SPACE") else "" for tag in get_column("upos", "SPACE")],
        tags=get_column("xpos", ""),
        morphs=[feats if "=" in feats else "" for feats in get_column("feats", "")],
        heads=[token.head_index for token in tokens] if is_parsed else None,
        deps=labels if is_parsed else None,
    )
    # The caller's `vocab` is not modified, because it may also serve a spaCy parser.
    doc.noun_chunks_iterator = iterate_noun_chunks  # type: ignore[attr-defined]
    return doc


def iterate_noun_chunks(doc: Doc) -> Iterator[tuple[int, int, int]]:
    """Implements `Doc.noun_chunks` for UD labels, with `Sentence.noun_phrases`.

    It reads the current tree of `doc`, so the result stays correct after retokenization.

    Args:
        doc: A parsed document.

    Yields:
        The start index, end index and label id of each noun phrase.

    Raises:
        ValueError: If `doc` has no dependency tree.
    """
    if not doc.has_annotation("DEP"):
        raise ValueError(Errors.E029)
    tokens = [token for token in doc if not token.is_space]
    word_ids = {token.i: word_id for word_id, token in enumerate(tokens, 1)}
    words = [
        Word(
            word_id,
            token.text,
            upos=token.pos_,
            head=0 if token.head.i == token.i else word_ids.get(token.head.i, 0),
            deprel=token.dep_,
        )
        for word_id, token in enumerate(tokens, 1)
    ]
    label = doc.vocab.strings.add("NP")
    for phrase in Sentence(words).noun_phrases():
        yield tokens[phrase.words[0].id - 1].i, tokens[phrase.words[-1].id - 1].i + 1, label


@cache
def _get_default_vocab() -> Vocab:
    """A bare `Vocab` lacks lexical attributes such as `LOWER` and `SHAPE`, which matchers use."""
    vocab = spacy.blank("xx").vocab
    vocab.get_noun_chunks = iterate_noun_chunks  # type: ignore[assignment]
    return vocab


def _create_spacy_tokens(sentences: Sequence[Sentence], text: str) -> list[_SpacyToken]:
    """Whitespace other than a single trailing space becomes a token, as in spaCy's tokenizer."""
    if not all(word.end for sentence in sentences for word in sentence.words):
        text = ""
    spans = [(word.start or 0, word.end) for sentence in sentences for word in sentence]
    next_starts = {end: start for (_, end), (start, _) in pairwise(spans)}
    tokens = []
    if leading_whitespace := text[: spans[0][0] if spans else None]:
        tokens.append(_SpacyToken(leading_whitespace, False, None, 1 if spans else 0))
    for sentence in sentences:
        token_indices, start_index = dict[int, int](), len(tokens)
        for form, words, whitespace in _split_surface_tokens(sentence, text, next_starts):
            index = len(tokens)
            token_indices.update((word.id, index) for word in words)
            has_trailing_space = whitespace.startswith(" ")
            tokens.append(_SpacyToken(form, has_trailing_space, _select_head_word(words), index))
            if extra_whitespace := whitespace.removeprefix(" "):
                tokens.append(_SpacyToken(extra_whitespace, False, None, index))
        for token in tokens[start_index:]:
            if token.word:
                token.head_index = token_indices.get(token.word.head or 0, token.head_index)
    if tokens and not text:
        tokens[-1].has_trailing_space = False
    return tokens


def _split_surface_tokens(
    sentence: Sentence, text: str, next_starts: Mapping[int | None, int]
) -> Iterator[_SurfaceToken]:
    """`next_starts` maps the end offset of a token in `text` to the start offset of the next."""
    for token, words in sentence.tokens():
        form, whitespace = token.form, "" if NO_SPACE_AFTER in token.misc.split("|") else " "
        if text:
            start, end = words[0].start, words[0].end or 0
            next_start = next_starts.get(end, 0)
            form, whitespace = (
                text[start:end],
                text[end : next_start if next_start >= end else None],
            )
        if "".join(word.form for word in words) != form:
            yield _SurfaceToken(form, words, whitespace)
            continue
        end_offsets = accumulate(len(word.form) for word in words)
        for word, end in zip(words, end_offsets, strict=True):
            yield _SurfaceToken(word.form, [word], whitespace if end == len(form) else "")


def _select_head_word(words: list[Word]) -> Word:
    """Returns the first of the `words` that are closest to the root. It annotates their token."""
    return words[0] if len(words) == 1 else min(words, key=lambda word: len(word.ancestors))
