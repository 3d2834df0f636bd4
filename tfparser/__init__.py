"""A multilingual Universal Dependencies parser. Importing it does not import TensorFlow."""

from typing import TYPE_CHECKING

from tfparser.api import export, load
from tfparser.errors import (
    InputError,
    ModelError,
    ParameterError,
    ServerError,
    TfparserError,
    UnsupportedLanguageError,
)
from tfparser.formats.conllu import read_conllu, write_conllu
from tfparser.inference.parser import Parser
from tfparser.text.document import Document
from tfparser.text.phrases import Phrase
from tfparser.text.sentence import Sentence
from tfparser.text.triples import Triple
from tfparser.text.word import Word
from tfparser.utils.lazy_imports import create_lazy_getattr
from tfparser.version import __version__

if TYPE_CHECKING:
    from tfparser.api import (
        build_network,
        load_network,
        save_network,
        search,
        train,
        transfer_weights,
    )
    from tfparser.searching.matching import Match
else:  # a program that only parses starts faster without these modules
    __getattr__ = create_lazy_getattr(
        __name__,
        {
            "tfparser.api": [
                "build_network",
                "load_network",
                "save_network",
                "search",
                "train",
                "transfer_weights",
            ],
            "tfparser.searching.matching": ["Match"],
        },
    )

__all__ = [
    "Document",
    "InputError",
    "Match",
    "ModelError",
    "ParameterError",
    "Parser",
    "Phrase",
    "Sentence",
    "ServerError",
    "TfparserError",
    "Triple",
    "UnsupportedLanguageError",
    "Word",
    "__version__",
    "build_network",
    "export",
    "load",
    "load_network",
    "read_conllu",
    "save_network",
    "search",
    "train",
    "transfer_weights",
    "write_conllu",
]


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
