"""Encodes text as the segmenter network's inputs, for training and inference."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from tfparser.backbones.backbone import Backbone
from tfparser.config.keys import Config
from tfparser.preprocessing.batches import Batch
from tfparser.preprocessing.subwords import add_subwords, build_character_row
from tfparser.preprocessing.vocabulary import (
    RESERVED_ID_COUNT,
    TREEBANK_INPUT,
    Ids,
    Treebanks,
    Vocabulary,
    build_treebank_input,
    get_default_treebank,
)
from tfparser.segmentation.characters import (
    LETTER,
    LOWER,
    NO_GAP,
    SHAPE_COUNT,
    Characters,
    find_unique,
    is_mark,
    is_unspaced,
)
from tfparser.segmentation.conventions import Conventions
from tfparser.segmentation.multiwords import Expander
from tfparser.segmentation.rules import (
    NO_BOUNDARY,
    SENTENCE_BOUNDARY,
    TOKEN_BOUNDARY,
    compute_baseline_boundaries,
)
from tfparser.segmentation.spacing import generate_raw_text
from tfparser.text.lexicon import EMPTY_LEXICON, Lexicon
from tfparser.text.symbols import learn_symbol_replacements
from tfparser.utils.arrays import Bools, Ints

# The network makes four binary predictions for each character. SENTENCE_END and MULTIWORD apply
# at a token's end, and WORD_END applies inside a multiword token.
TOKEN_END, SENTENCE_END, MULTIWORD, WORD_END = range(4)
BOUNDARY_TYPE_COUNT = 4

FIXED_INPUT_SIZES = {"shape": SHAPE_COUNT, "gap": 3, "cut": 3}
_SUBWORD, ENDS_SUBWORD = "piece", "ends_piece"  # additional columns for a backbone
DILATIONS = (1, 2, 4, 8, 16, 1)  # of the network's convolutions

# The initial logits for each baseline boundary type, so that little data is needed to train.
PRIOR = np.full((3, BOUNDARY_TYPE_COUNT), -3.0, np.float32)
PRIOR[[TOKEN_BOUNDARY, SENTENCE_BOUNDARY], TOKEN_END] = PRIOR[SENTENCE_BOUNDARY, SENTENCE_END] = 3.0
PRIOR[NO_BOUNDARY, TOKEN_END] = -2.0

_MIN_COUNT = 2
_MIN_UNSPLIT_RATIO = 0.98
_MAX_BACKBONE_VOCABULARY_SIZE = 20_000  # per input; the backbone represents rarer values better

_INPUTS_KEY, _CONVENTIONS_KEY, _TREEBANK_KEY = "inputs", "conventions", "treebank"
_SYMBOL_REPLACEMENTS_KEY, _BACKBONE_KEY, _SPLITTABLE_RUNS_KEY = "stand_ins", "backbone", "cut_runs"


@dataclass(frozen=True, repr=False)
class SegmenterFeaturizer:
    """The vocabularies and conventions of a segmenter.

    Attributes:
        inputs: The vocabulary of each lexical input.
        conventions: The conventions of each treebank.
        treebank: The treebank whose conventions apply.
        symbol_replacements: Known symbols that replace unknown ones.
        backbone: The pretrained encoder, if the network has one.
        splittable_runs: The known runs that may contain a boundary, or None to skip nothing.
    """

    inputs: dict[str, Vocabulary]
    conventions: Mapping[str, Conventions]
    treebank: str
    symbol_replacements: dict[str, str] = field(default_factory=dict)
    backbone: Backbone | None = None
    splittable_runs: frozenset[str] | None = None

    @classmethod
    def fit(
        cls,
        treebanks: Treebanks,
        config: Config,
        lexicon: Lexicon = EMPTY_LEXICON,
        languages: Mapping[str, str | None] | None = None,
    ) -> SegmenterFeaturizer:
        """Learns the vocabularies and conventions.

        Args:
            treebanks: The training sentences of each treebank.
            config: The model configuration.
            lexicon: A source of further abbreviations and speech verbs.
            languages: The language code of each treebank, which selects its built-in rules.
        """
        languages = languages or {}
        symbol_replacements = learn_symbol_replacements(
            sentence for sentences in treebanks.values() for sentence in sentences
        )
        texts = ("".join(generate_raw_text(sentences)) for sentences in treebanks.values())
        characters = Characters.from_text(
            "\n\n".join(texts), symbol_replacements=symbol_replacements
        )
        max_size = _MAX_BACKBONE_VOCABULARY_SIZE if config.has_backbone else None
        lexical = _extract_lexical_inputs(characters)
        inputs = {
            # A run is counted once, not once per character.
            name: Vocabulary.from_values(
                strings if name == "run" else (strings[i] for i in indices), _MIN_COUNT, max_size
            )
            for name, (strings, indices) in lexical.items()
        }
        skips = config.segmenter_skips and not config.has_backbone
        return cls(
            inputs | build_treebank_input(treebanks, config),
            {
                name: Conventions.fit(sentences, lexicon, languages.get(name))
                for name, sentences in treebanks.items()
            },
            get_default_treebank(treebanks, config),
            symbol_replacements,
            splittable_runs=_find_splittable_runs(lexical["run"][0], treebanks) if skips else None,
        )

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> SegmenterFeaturizer:
        splittable_runs = stored.get(_SPLITTABLE_RUNS_KEY)
        return cls(
            {name: Vocabulary(entries) for name, entries in stored[_INPUTS_KEY].items()},
            {
                name: Conventions.from_json(value)
                for name, value in stored[_CONVENTIONS_KEY].items()
            },
            stored[_TREEBANK_KEY],
            stored[_SYMBOL_REPLACEMENTS_KEY],
            Backbone.from_json(stored.get(_BACKBONE_KEY)),
            None if splittable_runs is None else frozenset(splittable_runs),
        )

    def to_json(self) -> dict[str, Any]:
        return {
            _INPUTS_KEY: {name: vocabulary.entries for name, vocabulary in self.inputs.items()},
            _CONVENTIONS_KEY: {name: value.to_json() for name, value in self.conventions.items()},
            _TREEBANK_KEY: self.treebank,
            _SYMBOL_REPLACEMENTS_KEY: self.symbol_replacements,
            _BACKBONE_KEY: self.backbone and self.backbone.to_json(),
            _SPLITTABLE_RUNS_KEY: self.splittable_runs
            if self.splittable_runs is None
            else list(filter(self.splittable_runs.__contains__, self.inputs["run"].entries)),
        }

    @property
    def current_conventions(self) -> Conventions:
        return self.conventions.get(self.treebank) or Conventions(Expander({}), False)

    def compute_input_ids(self, characters: Characters) -> dict[str, Ids]:
        """Returns the id of each input for each of `characters`."""
        inputs = _extract_lexical_inputs(characters) | {
            TREEBANK_INPUT: ([self.treebank], 0 * characters.letters)
        }
        lexical = {
            name: vocabulary.get_ids(inputs[name][0]).take(inputs[name][1])
            for name, vocabulary in self.inputs.items()
        }
        fixed = {
            "shape": characters.shapes,
            "gap": characters.gaps,
            "cut": compute_baseline_boundaries(characters),
        }
        if self.backbone:
            clusters = np.array(characters.cased, object)[characters.letters].tolist()
            subword_ids, is_last = self.backbone.tokenizer.characters(
                clusters, characters.gaps != NO_GAP
            )
            fixed |= {_SUBWORD: subword_ids, ENDS_SUBWORD: is_last.astype(np.int32)}
        return lexical | fixed

    def read_columns(self, characters: Characters) -> tuple[Ints, dict[str, Ids]]:
        """Returns the indices of the `characters` that the network reads, and their columns.

        Of a known word that is never split, it reads only the capitals and the last character.
        """
        columns = self.compute_input_ids(characters)
        if self.splittable_runs is None:
            return np.arange(len(characters)), columns
        is_uncapitalized = (characters.shapes == LOWER) | (characters.shapes == LETTER)
        is_skipped = (
            self._is_unsplittable[columns["run"]] & is_uncapitalized & ~_find_run_ends(characters)
        )
        indices = np.flatnonzero(~is_skipped)
        return indices, {name: column[indices] for name, column in columns.items()}

    @cached_property
    def _is_unsplittable(self) -> Bools:
        """Whether each run is never split, indexed by its id."""
        splittable_runs = self.splittable_runs or ()
        return np.array(
            [False] * RESERVED_ID_COUNT
            + [run not in splittable_runs for run in self.inputs["run"].entries]
        )

    def build_batch(self, columns: dict[str, Ids], starts: Ids, ends: Ids) -> Batch:
        """Returns one row per span of `columns`. Padding repeats the last character of a row."""
        lengths = (ends - starts).astype(np.int32)
        indices = np.minimum(starts[:, None] + np.arange(lengths.max()), ends[:, None] - 1)
        batch = Batch(
            lengths, {name: columns[name][indices] for name in columns if name != _SUBWORD}
        )
        if not self.backbone:
            return batch
        rows = [
            build_character_row(self.backbone, columns[_SUBWORD][span], columns[ENDS_SUBWORD][span])
            for span in map(slice, starts, ends, strict=True)
        ]
        return add_subwords(batch, rows)


def split_into_runs(text: str) -> list[str]:
    """Returns the lowercase runs of `text`. See `_find_run_ends`."""
    return _extract_runs(Characters.from_text(text))[0]


def _find_run_ends(characters: Characters) -> Bools:
    """Marks the ends of runs: at whitespace, around punctuation and at a change of script."""
    marks = is_mark(characters.shapes)
    scripts = np.where(is_unspaced(characters.shapes), characters.shapes, -1)
    ends = (characters.gaps != NO_GAP) | marks
    ends[:-1] |= marks[1:] | (scripts[:-1] != scripts[1:])
    return ends


def _extract_runs(characters: Characters) -> tuple[list[str], Ints]:
    ends, alphabet = _find_run_ends(characters), characters.alphabet
    strings = np.array([*alphabet, *(f"{letter}\n" for letter in alphabet)], object)
    lines = "".join(strings[characters.letters + ends * len(alphabet)].tolist())
    return lines.split("\n")[:-1], np.cumsum(ends) - ends


def _find_splittable_runs(runs: list[str], treebanks: Treebanks) -> frozenset[str]:
    """Returns the `runs` that often contain a word boundary in `treebanks`."""
    sentences = (sentence for sentences in treebanks.values() for sentence in sentences)
    tokens = (token for sentence in sentences for token in sentence.tokens())
    forms = (word.form for token, words in tokens for word in words if word.form in token.form)
    unsplit_counts = Counter(split_into_runs(" ".join(forms)))
    return frozenset(
        run
        for run, count in Counter(runs).items()
        if unsplit_counts[run] < _MIN_UNSPLIT_RATIO * count
    )


def _extract_lexical_inputs(characters: Characters) -> dict[str, tuple[list[str], Ints]]:
    """Returns each input's strings and each character's index into them, to save lookups."""
    alphabet, letters = [*characters.alphabet, " "], characters.letters
    next_letters = np.where(characters.gaps == NO_GAP, np.roll(letters, -1), len(alphabet) - 1)
    codes, pair_indices = find_unique(letters * len(alphabet) + next_letters)
    pairs = [
        alphabet[code // len(alphabet)] + alphabet[code % len(alphabet)] for code in codes.tolist()
    ]
    return {
        "character": (alphabet, letters),
        "pair": (pairs, pair_indices),
        "run": _extract_runs(characters),
    }
