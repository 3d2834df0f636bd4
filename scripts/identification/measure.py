"""Measures language identification on text that the word frequencies were not built from.

Usage: python -m scripts.identification.measure DATA_DIRECTORY [--languages=da,no,sv]

It prints three Markdown tables: single sentences in the bundled languages, treebank sentences in
their close relatives, and the language changes within novels.
"""

import argparse
import random
from collections import Counter
from collections.abc import Sequence
from itertools import chain, islice, zip_longest
from pathlib import Path

from scripts.identification.data import TEST, TUNE, Splits, read_plain_text, read_treebanks
from tfparser.formats.readers import Pause
from tfparser.inference.identification import LanguageContext, LanguageIdentifier
from tfparser.inference.language_router import IdentifyingRouter
from tfparser.inference.pipeline import Pipeline
from tfparser.inference.word_frequencies import extract_words
from tfparser.storage.bundled_models import ENGLISH, list_student_languages

_SENTENCE_COUNT = 500
_MIN_WORD_COUNT = 4
_RELATIVES = ("af", "gl", "uk")
_NOVEL_CHARACTERS = 500_000  # from the end of a file, since the table is built from its start


def sample_sentences(files: Sequence[Splits], split: str) -> list[str]:
    """Returns random sentences of four words or more, in equal numbers from each of `files`."""
    generator = random.Random(0)
    shuffled = (generator.sample(splits[split], len(splits[split])) for splits in files)
    sentences = filter(None, chain.from_iterable(zip_longest(*shuffled)))
    long_sentences = (text for text in sentences if len(extract_words(text)) >= _MIN_WORD_COUNT)
    return list(islice(long_sentences, _SENTENCE_COUNT))


def count_languages(identifier: LanguageIdentifier, sentences: Sequence[str]) -> Counter[str]:
    """Counts the languages that `identifier` assigns to `sentences`, each without context."""
    return Counter(
        identifier.identify_language(sentence, LanguageContext()).language for sentence in sentences
    )


def print_sentence_scores(data_directory: Path, languages: Sequence[str], split: str) -> None:
    """Prints the accuracy in `languages`, and how often a relative is mistaken for one of them."""
    identifier, plain_text = LanguageIdentifier(languages), read_plain_text(data_directory)
    print("| Language | Sentences | Correct, % | Errors |\n|---|--:|--:|---|")
    accuracies = []
    for language in languages:
        counts = count_languages(identifier, sample_sentences(plain_text[language], split))
        total = counts.total()
        accuracies.append(100 * counts.pop(language, 0) / total)
        print(f"| {language} | {total} | {accuracies[-1]:.1f} | {_format_counts(counts)} |")
    print(f"| Mean | | {sum(accuracies) / len(accuracies):.1f} | |\n")
    print("| Relative | Sentences | Taken for a bundled language, % |\n|---|--:|--:|")
    treebanks = read_treebanks(data_directory)
    for language in _RELATIVES:
        counts = count_languages(identifier, sample_sentences(treebanks[language], split))
        error_rate = 100 * sum(counts[code] for code in languages) / counts.total()
        print(f"| {language} | {counts.total()} | {error_rate:.1f} |")


def print_novel_scores(data_directory: Path, languages: Sequence[str]) -> None:
    """Prints the fraction of each novel that a router for `languages` labels incorrectly."""

    def load_pipeline(language: str) -> Pipeline:
        raise AssertionError(f"Labeling text needs no pipeline. Received: {language=}.")

    router = IdentifyingRouter(languages, load_pipeline, ENGLISH)
    print("\n| Novels | Paragraphs | In another language | Characters, % |\n|---|--:|---|--:|")
    for path in sorted(data_directory.glob("text/*/fiction-*.txt")):
        text = path.read_text("utf-8")[-_NOVEL_CHARACTERS:].partition("\n\n")[2]
        labeled = [item for item in router.label_text([text], False) if not isinstance(item, Pause)]
        errors = [item for item in labeled if item[0] != path.parent.name]
        counts = Counter(str(language) for language, _ in errors)
        percentage = 100 * sum(len(paragraph.text) for _, paragraph in errors) / len(text)
        name = f"{path.parent.name}/{path.stem}"
        print(f"| {name} | {len(labeled)} | {_format_counts(counts)} | {percentage:.3f} |")


def _format_counts(counts: Counter[str]) -> str:
    return ", ".join(f"{language} {count}" for language, count in counts.most_common())


if __name__ == "__main__":
    argument_parser = argparse.ArgumentParser(description=__doc__)
    argument_parser.add_argument("data_directory", type=Path)
    argument_parser.add_argument("--languages", default=",".join(list_student_languages()))
    argument_parser.add_argument("--split", choices=(TUNE, TEST), default=TEST)
    arguments = argument_parser.parse_args()
    language_codes = arguments.languages.split(",")
    print_sentence_scores(arguments.data_directory, language_codes, arguments.split)
    print_novel_scores(arguments.data_directory, language_codes)
