"""Generates synthetic input to calibrate a model, warm it up, or compare two copies of it."""

import numpy as np

from tfparser.preprocessing.batches import CHARACTERS_INPUT
from tfparser.preprocessing.featurizer import Featurizer
from tfparser.text.sentence import Sentence
from tfparser.text.word import Word

# A vocabulary below this size is extended with the filler entries.
_MIN_VOCABULARY_SIZE = 100
_FILLER_ENTRIES = ["Aa", "bb", "1", ",", "."]
_KNOWN_FORM_PROBABILITY = 0.9
_CAPITALIZATION_PROBABILITY = 0.15
_MAX_UNKNOWN_FORM_LENGTH = 8


def generate_synthetic_sentences(featurizer: Featurizer, lengths: list[int]) -> list[Sentence]:
    """Generates sentences of random words and tags, without training data.

    Args:
        featurizer: Supplies the vocabularies. Frequent entries are sampled more often.
        lengths: The number of words in each sentence.

    Returns:
        One sentence for each of `lengths`. The same arguments give the same sentences.
    """
    rng = np.random.default_rng(0)
    example_forms = [form for forms in featurizer.example_forms.values() for form in forms]

    def sample_entry(column: str) -> str:
        entries = featurizer.inputs[column].entries if column in featurizer.inputs else []
        if len(entries) < _MIN_VOCABULARY_SIZE:
            entries = entries + _FILLER_ENTRIES
        # Entries are sorted by frequency, so a log-uniform rank approximates Zipf's law.
        return entries[int(len(entries) ** rng.random()) - 1]

    def sample_form() -> str:
        # A backbone's activations for random letters differ from those for real words.
        if featurizer.backbone and example_forms and rng.random() < _KNOWN_FORM_PROBABILITY:
            return example_forms[rng.integers(len(example_forms))]
        length = rng.integers(1, _MAX_UNKNOWN_FORM_LENGTH + 1)
        if "form" in featurizer.inputs and rng.random() < _KNOWN_FORM_PROBABILITY:
            form = sample_entry("form")
        else:
            form = "".join(sample_entry(CHARACTERS_INPUT).strip() for _ in range(length)) or "."
        return form.capitalize() if rng.random() < _CAPITALIZATION_PROBABILITY else form

    def sample_word(word_id: int) -> Word:
        form = sample_form()
        lemma, upos, xpos = map(sample_entry, ("lemma", "upos", "xpos"))
        return Word(word_id, form, lemma, upos, xpos)

    return [Sentence(list(map(sample_word, range(1, length + 1)))) for length in lengths]


def join_sentences(sentences: list[Sentence]) -> str:
    """Returns the space-separated forms of `sentences`, with one paragraph for each sentence."""
    return "\n\n".join(" ".join(word.form for word in sentence.words) for sentence in sentences)
