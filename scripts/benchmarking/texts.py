"""The benchmark's input text."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import tfparser
from scripts.distillation.recipes import STUDENTS
from scripts.distillation.text import read_unseen_text
from tfparser import Sentence


@dataclass(frozen=True)
class TextSource:
    """Provides the inputs of the benchmark.

    Attributes:
        releases_directory: The directory that holds the UD releases and the plain text.
        size_factor: Multiplies the size of every long input.
    """

    releases_directory: Path
    size_factor: float = 1

    def scale_count(self, count: int) -> int:
        """Returns `count` multiplied by `size_factor`."""
        return math.ceil(count * self.size_factor)

    def get_english_path(self, split: str) -> Path:
        """Returns the file of en_ewt 2.16 for `split`."""
        treebank_directory = self.releases_directory / "ud-treebanks-v2.16/UD_English-EWT"
        return treebank_directory / f"en_ewt-ud-{split}.conllu"

    def load_unseen_sentences(self, lang: str, word_count: int) -> list[Sentence]:
        """Reads and segments text that the small model of a language was not trained on.

        A model is more confident on its training text, and therefore faster.

        Args:
            lang: The language code of a small bundled model.
            word_count: The number of words to return, before `size_factor` applies.

        Returns:
            The sentences. They have fewer words if there is too little such text.

        Raises:
            TfparserError: If there is none.
        """
        paragraphs = read_unseen_text(lang, STUDENTS[lang].shard_counts, self.releases_directory)
        all_sentences = tfparser.load(lang).segment(f"{paragraph}\n\n" for paragraph in paragraphs)
        if sentences := take_words(all_sentences, self.scale_count(word_count)):
            return sentences
        raise tfparser.TfparserError(f"{self.releases_directory} has no unseen text for {lang=}.")


def take_words(sentences: Iterable[Sentence], word_count: int) -> list[Sentence]:
    """Returns the shortest prefix of `sentences` that has `word_count` words, or else all."""
    prefix = []
    for sentence in sentences:
        prefix.append(sentence)
        word_count -= len(sentence)
        if word_count <= 0:
            break
    return prefix
