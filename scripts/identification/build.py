"""Builds the table of word frequencies from the training splits.

Usage: python -m scripts.identification.build DATA_DIRECTORY

DATA_DIRECTORY contains `text/` and `ud-free/`. The table stores 32-bit hashes of words that occur
in lower case and of German common nouns, and no numbers or addresses.
"""

import argparse
import math
import re
from collections import Counter
from pathlib import Path

import numpy as np

from scripts.identification.data import NORWEGIAN, NYNORSK, TRAIN, read_plain_text, read_treebanks
from tfparser.inference.word_frequencies import COST_SCALE, TABLE_PATH, extract_words, hash_word

_MAX_WORD_COUNT = 14_000  # for a language with plain text
_MAX_TREEBANK_WORD_COUNT = 1_600  # for any other
_MIN_TEXT_SIZE = 2_000  # words; a smaller sample is left to the n-gram identifier
_MIN_LETTER_FREQUENCY = 2e-5
_MAX_COST = 13.0  # negative log probability
_MAX_CASE_RATIO = 20  # a spelling this much more frequent than its lower case is a name
# The listed words of these relatives are needed to tell them from a bundled language.
_CLOSE_RELATIVES = ("gl", "uk")
_GERMAN_NOUN = re.compile(
    r"\b(?:[Ee]|ke|[ms]e)in(?:e[mnrs]?)? (?:[a-zäöüß]+e[nrs]? )?([A-ZÄÖÜ]\w+)"
)
_WORD_ROW = re.compile(r"^\d+\t([^\t]+)\t[^\t]*\t([^\t]*)", re.MULTILINE)


def count_words(sentences: list[str], names: set[str]) -> Counter[str]:
    """Counts in any case the words of `sentences` that occur in lower case, except `names`."""
    cased_counts = Counter(word for sentence in sentences for word in extract_words(sentence))
    counts = Counter[str]()
    for word, count in cased_counts.items():
        lower_word = word.lower()
        if _MAX_CASE_RATIO * cased_counts[lower_word] >= count and lower_word not in names:
            counts[lower_word] += count
    return counts


def count_german_nouns(sentences: list[str]) -> Counter[str]:
    """Counts the capitalized words of `sentences` that ever follow `ein`, `kein`, `mein` or `sein`.

    Names rarely follow these determiners.
    """
    text = " ".join(sentences)
    nouns = set(_GERMAN_NOUN.findall(text))
    return Counter(word.lower() for word in extract_words(text) if word in nouns)


def find_caseless_names(data_directory: Path, language: str) -> set[str]:
    """Returns the caseless words that are mostly PROPN in the treebanks of `language`."""
    margins = Counter[str]()  # PROPN occurrences minus the others
    for path in data_directory.glob(f"ud-free/*/{language}_*.conllu"):
        if not path.stem.endswith("-test"):
            for form, upos in _WORD_ROW.findall(path.read_text("utf-8")):
                if len(form) > 1 and form.lower() == form.upper():
                    margins[form] += 1 if upos == "PROPN" else -1
    return {form for form, margin in margins.items() if margin > 0}


def compute_alphabet(counts: Counter[str]) -> str:
    """Returns the letters outside ASCII that are not rare in `counts`."""
    letters = Counter[str]()
    for word, count in counts.items():
        for letter in word:
            letters[letter] += count
    minimum = max(_MIN_LETTER_FREQUENCY * letters.total(), 2)
    common_letters = (letter for letter, count in letters.items() if count >= minimum)
    return "".join(sorted(letter for letter in common_letters if not letter.isascii()))


def build_table(data_directory: Path) -> None:
    """Builds the table from the text in `data_directory`, and writes it to `TABLE_PATH`."""
    plain_text, treebanks = read_plain_text(data_directory), read_treebanks(data_directory)
    languages: list[str] = []
    alphabets, miss_rates, entries = [], [], []

    def count_language_words(language: str) -> Counter[str]:
        files = [*plain_text[language], *treebanks[language]]
        sentences = [sentence for splits in files for sentence in splits[TRAIN]]
        counts = count_words(sentences, find_caseless_names(data_directory, language))
        return counts | count_german_nouns(sentences) if language == "de" else counts

    for language in sorted({*plain_text, *treebanks} - {NYNORSK}):
        counts = count_language_words(language)
        if (total := counts.total()) < _MIN_TEXT_SIZE:
            continue
        if language == NORWEGIAN:
            # A sum would halve the frequency of each standard's own words, which Danish shares.
            counts |= count_language_words(NYNORSK)
        is_large = plain_text[language] or language in _CLOSE_RELATIVES
        listed_words = counts.most_common(_MAX_WORD_COUNT if is_large else _MAX_TREEBANK_WORD_COUNT)
        for word, count in listed_words:
            cost = min(-math.log((count - 0.7) / total), _MAX_COST)  # absolute discounting
            entries.append((hash_word(word), len(languages), round(cost * COST_SCALE)))
        # Good-Turing estimate. Text from another domain has more unlisted words.
        miss_rates.append(
            1 - 0.95 * sum(count for _, count in listed_words if count > 1) / counts.total()
        )
        languages.append(language)
        alphabets.append(compute_alphabet(counts))
    hashes, language_indices, costs = np.array(sorted(entries)).T
    np.savez_compressed(
        TABLE_PATH,
        languages=languages,
        alphabets=alphabets,
        miss_rates=miss_rates,
        hash_deltas=np.diff(hashes, prepend=0).astype(np.uint32),
        language_indices=language_indices.astype(np.uint8),
        costs=costs.astype(np.uint8),
    )
    size = TABLE_PATH.stat().st_size
    print(f"{len(entries):,} words of {len(languages)} languages, {size:,} bytes")


if __name__ == "__main__":
    argument_parser = argparse.ArgumentParser(description=__doc__)
    argument_parser.add_argument("data_directory", type=Path)
    build_table(argument_parser.parse_args().data_directory)
