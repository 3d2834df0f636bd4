"""Replaces symbols that are rare in the training data with similar ones, such as `€` with `$`."""

import sys
import unicodedata
from collections.abc import Iterable

from tfparser.text.sentence import Sentence

BULLETS = "•◦▪▫‣⁃●○■□►▶➤✓✔"
APOSTROPHES = "’´ʼ"

_MIN_COUNT = 20


def learn_symbol_replacements(sentences: Iterable[Sentence]) -> dict[str, str]:
    """Maps each non-ASCII symbol that is rare in `sentences` to the most frequent of its group."""
    text = " ".join(word.form for sentence in sentences for word in sentence.words)
    characters = map(chr, range(sys.maxunicode + 1))
    currencies = [char for char in characters if unicodedata.category(char) == "Sc"]
    symbol_groups = (["--", *"—―"], "-‐‑‒–−", f"*{BULLETS}", '"«»‹›', "'´ʼ", currencies)
    replacements: dict[str, str] = {}
    for group in symbol_groups:
        counts = {symbol: text.count(symbol) for symbol in group}
        most_frequent = max(counts, key=counts.__getitem__)
        if counts[most_frequent] >= _MIN_COUNT:
            rare_symbols = (
                symbol for symbol in group if counts[symbol] < _MIN_COUNT and not symbol.isascii()
            )
            replacements |= dict.fromkeys(rare_symbols, most_frequent)
    return replacements
