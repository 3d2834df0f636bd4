"""One interface to `tokenizers` 1.x and to 0.x, which `transformers` requires."""

from pathlib import Path
from typing import Any

from tfparser.errors import ModelError

# `BertPreTokenizer` splits at the punctuation of Unicode 8 in 0.x, and of a later Unicode in 1.x.
_UNICODE_8_PUNCTUATION = r"[[\p{P}&&\p{Age=8.0}][:punct:]\x{166D}\x{111C9}]"


class TokenizersAdapter:
    """Encodes text with a `tokenizer.json` file, without padding or truncation.

    Args:
        path: The `tokenizer.json` file.

    Attributes:
        model_type: `"Unigram"`, `"WordPiece"` or `"BPE"`.
        keeps_spaces: Whether each space of the normalized text starts a SentencePiece subword.
        special_tokens: A mapping from the id of each special token to its text.

    Raises:
        ModelError: If `tokenizers` rejects the contents of `path`.
        OSError: If `path` cannot be read.
    """

    def __init__(self, path: Path) -> None:
        import tokenizers

        content = path.read_bytes()
        is_version_0 = tokenizers.__version__.startswith("0.")
        library: Any = tokenizers  # the type stubs describe the installed version only

        def compile_tokenizer(definition: Any) -> Any:
            if is_version_0:
                definition.no_padding()
                definition.no_truncation()
                return definition
            definition.padding = definition.truncation = None
            splitters = library.pre_tokenizers
            if isinstance(definition.pre_tokenizer, splitters.BertPreTokenizer):
                punctuation_splitter = splitters.Split(library.Regex(_UNICODE_8_PUNCTUATION))
                definition.pre_tokenizer = splitters.Sequence(
                    [splitters.WhitespaceSplit(), punctuation_splitter]
                )
            return definition.compile()

        try:
            if is_version_0:  # unlike `from_str`, this raises `ValueError` and not `Exception`
                definition = library.Tokenizer.from_buffer(content)
            else:
                definition = library.Tokenizer.from_str(content.decode())
            self._tokenizer = compile_tokenizer(definition)
        except ValueError as error:
            raise ModelError(
                f"tokenizers {tokenizers.__version__} cannot load {path}: {error}"
            ) from error
        self.model_type: str = type(definition.model).__name__
        # 1.x moves `Metaspace` from the pre-tokenizer to the piece normalizer.
        if is_version_0:
            self.keeps_spaces = type(definition.pre_tokenizer).__name__ == "Metaspace"
        else:
            whitespace_match = getattr(definition.piece_normalizer, "whitespace_match", None)
            self.keeps_spaces = whitespace_match == "only_space"
        added_tokens = (
            self._tokenizer.get_added_tokens_decoder()
            if is_version_0
            else self._tokenizer.added_tokens
        )
        self.special_tokens: dict[int, str] = {
            token_id: token.content for token_id, token in added_tokens.items() if token.special
        }

        # 1.x cannot call a normalizer. A tokenizer whose ids are byte values returns its output.
        byte_vocabulary = {f"<0x{value:02X}>": value for value in range(256)}
        byte_definition = library.Tokenizer(
            library.models.BPE(byte_vocabulary, [], byte_fallback=True)
        )
        byte_definition.normalizer = definition.normalizer
        self._byte_tokenizer = compile_tokenizer(byte_definition)

    def encode_text(self, text: str, add_special_tokens: bool = False) -> list[int]:
        """Returns the subword ids of `text`, between start and end ids if `add_special_tokens`."""
        encoding = self._tokenizer.encode(
            _replace_surrogates(text), add_special_tokens=add_special_tokens
        )
        return encoding.ids

    def normalize_text(self, text: str) -> bytes:
        """Returns `text` as the tokenizer's normalizer rewrites it, in UTF-8."""
        return bytes(self._byte_tokenizer.encode(_replace_surrogates(text)).ids)

    def get_subword(self, subword_id: int) -> str:
        """Returns the vocabulary entry of `subword_id`."""
        return self._tokenizer.id_to_token(subword_id)

    def get_subword_id(self, subword: str) -> int | None:
        """Returns the id of `subword`, or None if it is not in the vocabulary."""
        return self._tokenizer.token_to_id(subword)


def _replace_surrogates(text: str) -> str:
    """Replaces each lone surrogate, which `tokenizers` rejects, with a question mark."""
    return text.encode(errors="replace").decode()
