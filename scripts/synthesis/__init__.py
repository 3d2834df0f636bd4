"""Generates annotated examples of constructions that a language's treebanks lack."""

import random
from collections.abc import Callable, Iterator, Sequence
from itertools import islice

from scripts.synthesis import (
    chinese,
    dialogue,
    french,
    german,
    italian,
    japanese,
    polish,
    portuguese,
    russian,
    spanish,
)
from scripts.synthesis.phrases import Phrase, build_sentence
from scripts.synthesis.source import PhraseSource
from tfparser import Sentence

type ExampleGenerator = Callable[[PhraseSource], Iterator[Phrase]]

# Each generator is paired with the maximum number of sentences to take from it.
_DIALOGUE = (dialogue.generate_dialogue, 110)
_GENERATORS: dict[str, list[tuple[ExampleGenerator, int]]] = {
    "de": [(german.generate_dates, 130), (german.generate_ordinals, 130), _DIALOGUE],
    "es": [(spanish.generate_enclitics, 950), _DIALOGUE],
    "fr": [(french.generate_inversions, 550), _DIALOGUE],
    "it": [(italian.generate_enclitics, 950), _DIALOGUE],
    "ja": [(japanese.generate_quotations, 480), (japanese.generate_foreign_words, 150)],
    "pl": [(polish.generate_person_endings, 950), _DIALOGUE],
    "pt": [(portuguese.generate_clitics, 950), _DIALOGUE],
    "ru": [(russian.generate_hyphenated_words, 330), _DIALOGUE],
    "zh": [(chinese.generate_quotations, 480), (chinese.generate_foreign_words, 220)],
}


def generate_examples(
    language: str, sentences: Sequence[Sentence], seed: int = 0
) -> list[Sentence]:
    """Generates annotated sentences by recombining phrases of `sentences`.

    Args:
        language: A language code, such as `"es"`.
        sentences: The gold training sentences of that language, main treebank first. They are
            not modified.
        seed: The seed of the random number generator.

    Returns:
        Distinct sentences in random order. The list is empty if `language` has no generator.
    """
    if language not in _GENERATORS:
        return []
    source = PhraseSource(language, sentences, random.Random(seed))
    single_words = {node.form.lower() for tree in source.trees for node in tree if not node.token}
    examples_by_text = {}
    for generate, max_count in _GENERATORS[language]:
        for phrase in islice(generate(source), max_count):
            # A command may be spelled like a noun: Italian "segnali" is also "segna" + "li".
            tokens = (node.token for node in phrase if node.token and node.upos == "VERB")
            if any(token.form.lower() in single_words for token in tokens):
                continue
            example = build_sentence(phrase)
            examples_by_text[example.text] = example
    examples = list(examples_by_text.values())
    source.rng.shuffle(examples)
    return examples
