"""Converts sentences to integer ids, in the same way for training and parsing."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from tfparser.backbones.backbone import Backbone
from tfparser.config.keys import TAG_COLUMNS, Config
from tfparser.preprocessing.batches import CHARACTERS_INPUT, Batch
from tfparser.preprocessing.constraints import FEATS_TABLE, SIDE_TABLE, Constraints
from tfparser.preprocessing.decoder_tables import DecoderTables, compute_miss_rates
from tfparser.preprocessing.form_encoder import (
    FORM_FEATURES,
    PRETRAINED_INPUT,
    FormEncoder,
    normalize_form,
)
from tfparser.preprocessing.lemma_tables import LemmaTable
from tfparser.preprocessing.lemmas import (
    build_lemma_dictionary,
    derive_regular_rule,
    iterate_lemmatized_words,
    learn_rules,
)
from tfparser.preprocessing.subwords import add_subwords, build_sentence_row
from tfparser.preprocessing.vocabulary import (
    OTHER_TREEBANK,
    PADDING_ID,
    ROOT_ID,
    TREEBANK_INPUT,
    Ids,
    Treebanks,
    Vocabulary,
    build_treebank_input,
    get_default_treebank,
)
from tfparser.text.columns import concatenate_column
from tfparser.text.enhanced_conventions import EnhancedConventions
from tfparser.text.lexicon import EMPTY_LEXICON, Lexicon
from tfparser.text.sentence import Sentence
from tfparser.text.symbols import learn_symbol_replacements
from tfparser.text.word import BLANK, MISSING, Word
from tfparser.text.word_forms import fold_lowercase, truncate_spelling

LEXICAL_COLUMNS = ("form", "lemma")  # inputs with an open vocabulary
_EXAMPLE_FORM_COUNT = 100  # for each UPOS

# Stored keys. Changing one requires a new model format.
INPUTS_KEY, _TAGS_KEY, _LABELS_KEY, TABLES_KEY = "inputs", "tags", "labels", "tables"
_TREEBANKS_KEY, _TREEBANK_KEY = "treebanks", "treebank"
_TRANSLITERATES_KEY, _SYMBOL_REPLACEMENTS_KEY = "romanises", "stand_ins"
_PRETRAINED_DIM_KEY, _BACKBONE_KEY = "pretrained_dim", "backbone"
SOURCE_KEY, _CONFIG_KEY, FEATURIZER_KEY = "source", "config", "featurizer"
_EXAMPLE_FORMS_KEY = "typical_words"
_LANGUAGES_KEY, _COMMON_WORDS_KEY = "languages", "common_words"


class SourceModel(NamedTuple):
    """The model that another is stacked on."""

    config: Config
    featurizer: Featurizer


@dataclass(frozen=True, repr=False)
class Featurizer:
    """The vocabularies of one model.

    Attributes:
        inputs: A vocabulary for each column that the network reads.
        tags: A vocabulary for each column that it predicts. The lemma's classes are edit rules.
        labels: The dependency relations.
        tables: What only the decoder reads.
        treebanks: The names of the treebanks whose conventions the model can follow.
        treebank: The one that sentences are taken to belong to.
        transliterates: Whether forms are transliterated to Latin script.
        pretrained_dim: The width of the word vectors behind the input `pretrained`, or 0.
        source: The model that this one is stacked on.
        symbol_replacements: Replacements for symbols that the training data lacks.
        example_forms: Example forms of each UPOS.
        backbone: The pretrained encoder.
        languages: In a multilingual model, the treebank that represents each language.
        common_words: In a multilingual model, each language's frequent words, space-separated.
    """

    inputs: dict[str, Vocabulary]
    tags: dict[str, Vocabulary]
    labels: Vocabulary
    tables: DecoderTables
    treebanks: list[str]
    treebank: str
    transliterates: bool
    pretrained_dim: int = 0
    source: SourceModel | None = None
    symbol_replacements: dict[str, str] = field(default_factory=dict)
    example_forms: dict[str, list[str]] = field(default_factory=dict)
    backbone: Backbone | None = None
    languages: dict[str, str] = field(default_factory=dict)
    common_words: dict[str, str] = field(default_factory=dict)

    @classmethod
    def fit(
        cls, treebanks: Treebanks, config: Config, lexicon: Lexicon = EMPTY_LEXICON
    ) -> Featurizer:
        """Builds the vocabularies and tables of a new model.

        Args:
            treebanks: The training sentences by treebank name.
            config: Selects the input and tag columns, and the minimum word count.
            lexicon: A list of tagged forms for the decoder.
        """
        sentences = [sentence for trees in treebanks.values() for sentence in trees]
        words = [word for sentence in sentences for word in sentence.words]
        transliterates = config.transliteration == "latin"
        symbol_replacements = learn_symbol_replacements(sentences)
        forms = [normalize_form(word.form, transliterates, symbol_replacements) for word in words]
        inputs = {
            name: _build_input_vocabulary(name, sentences, forms, config.min_count)
            for name in config.inputs
        }
        rules, rule_uses = learn_rules(iterate_lemmatized_words(sentences))
        tags = {
            name: Vocabulary(rules) if name == "lemma" else _build_tag_vocabulary(name, words)
            for name in TAG_COLUMNS
            if name in config.tags and name not in inputs and has_column(name, words)
        }
        labels = [word.deprel for word in words if word.head and word.deprel != BLANK]
        predicted_columns = () if config.input_columns else tags
        tables = DecoderTables(
            {
                name: LemmaTable(
                    build_lemma_dictionary(trees, lexicon) if "lemma" in predicted_columns else {}
                )
                for name, trees in treebanks.items()
            },
            {
                name: Constraints.fit(trees, "feats" in predicted_columns)
                for name, trees in treebanks.items()
            },
            rule_uses,
            lexicon,
            compute_miss_rates(words, lexicon),
        )
        return cls(
            inputs | build_treebank_input(treebanks, config),
            tags,
            Vocabulary.from_values(labels or ["dep"]),
            tables,
            list(treebanks),
            get_default_treebank(treebanks, config),
            transliterates,
            symbol_replacements=symbol_replacements,
            example_forms=collect_example_forms((word.form, word.upos) for word in words),
        )

    @property
    def current_constraints(self) -> Constraints:
        """The constraints of the current treebank."""
        return self.tables.get_constraints(self.treebank)

    @property
    def lemma_table(self) -> LemmaTable:
        """The lemma table of the current treebank."""
        return self.tables.get_lemma_table(self.treebank)

    @property
    def enhanced_conventions(self) -> EnhancedConventions | None:
        """The current treebank's conventions for enhanced dependencies, if it had any."""
        return self.tables.enhanced_conventions.get(self.treebank)

    def replace_tables(self, **changes: Any) -> Featurizer:
        """Returns a copy in which `changes` replace those fields of `tables`."""
        return replace(self, tables=replace(self.tables, **changes))

    def restrict_to_language(self) -> Featurizer:
        """Drops a multilingual model's columns, features and subtypes that its treebank lacks."""
        if not self.languages:
            return self
        features, labels = map(self.current_constraints.get_columns, (FEATS_TABLE, SIDE_TABLE))
        tags = dict(self.tags)
        tags["feats"] = Vocabulary(filter(features.__contains__, tags["feats"].entries))
        if not features:
            del tags["feats"]
        if self.treebank != OTHER_TREEBANK and not self.lemma_table:
            del tags["lemma"]
        selected_labels = (
            label for label in self.labels.entries if label in labels or ":" not in label
        )
        return replace(self, tags=tags, labels=Vocabulary(selected_labels))

    @property
    def upos(self) -> Vocabulary:
        """The tags that the model reads or predicts."""
        return (self.inputs | self.tags).get("upos", Vocabulary([]))

    def add_pretrained_input(self, words: Iterable[str], dim: int) -> Featurizer:
        """Returns a copy that also reads pretrained vectors of width `dim` for `words`."""
        return replace(
            self, inputs=self.inputs | {PRETRAINED_INPUT: Vocabulary(words)}, pretrained_dim=dim
        )

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Featurizer:
        """Restores a featurizer from `stored`, a result of `to_json`."""
        if source := stored[SOURCE_KEY]:
            config = Config().replace_values(source[_CONFIG_KEY])
            source = SourceModel(config, cls.from_json(source[FEATURIZER_KEY]))
        return cls(
            inputs={name: Vocabulary(entries) for name, entries in stored[INPUTS_KEY].items()},
            tags={name: Vocabulary(entries) for name, entries in stored[_TAGS_KEY].items()},
            labels=Vocabulary(stored[_LABELS_KEY]),
            tables=DecoderTables.from_json(stored[TABLES_KEY]),
            treebanks=stored[_TREEBANKS_KEY],
            treebank=stored[_TREEBANK_KEY],
            transliterates=stored[_TRANSLITERATES_KEY],
            pretrained_dim=stored[_PRETRAINED_DIM_KEY],
            source=source,
            symbol_replacements=stored[_SYMBOL_REPLACEMENTS_KEY],
            example_forms=stored[_EXAMPLE_FORMS_KEY],
            backbone=Backbone.from_json(stored[_BACKBONE_KEY]),
            languages=stored[_LANGUAGES_KEY],
            common_words=stored[_COMMON_WORDS_KEY],
        )

    def to_json(self) -> dict[str, Any]:
        """Returns JSON-serializable values, without the lexicon, which has a file of its own."""
        source = self.source and {
            _CONFIG_KEY: self.source.config.to_json(),
            FEATURIZER_KEY: self.source.featurizer.to_json(),
        }
        return {
            INPUTS_KEY: {name: vocabulary.entries for name, vocabulary in self.inputs.items()},
            _TAGS_KEY: {name: vocabulary.entries for name, vocabulary in self.tags.items()},
            _LABELS_KEY: self.labels.entries,
            TABLES_KEY: self.tables.to_json(),
            _TREEBANKS_KEY: self.treebanks,
            _TREEBANK_KEY: self.treebank,
            _TRANSLITERATES_KEY: self.transliterates,
            _PRETRAINED_DIM_KEY: self.pretrained_dim,
            SOURCE_KEY: source,
            _SYMBOL_REPLACEMENTS_KEY: self.symbol_replacements,
            _EXAMPLE_FORMS_KEY: self.example_forms,
            _BACKBONE_KEY: self.backbone and self.backbone.to_json(),
            _LANGUAGES_KEY: self.languages,
            _COMMON_WORDS_KEY: self.common_words,
        }

    def vectorize(self, sentences: Sequence[Sentence]) -> Batch:
        """Converts `sentences` to a batch of ids, `[sentences, positions]`.

        A row holds the root, then the words, then padding.
        """
        lengths = np.fromiter(map(len, sentences), np.int32) + 1
        positions = np.arange(lengths.max())
        is_word = (positions > 0) & (positions < lengths[:, None])

        def pad_batch(flat_batch: Batch) -> Batch:
            ids = {name: np.full(is_word.shape, PADDING_ID, np.int32) for name in flat_batch.ids}
            for name, rows in ids.items():
                rows[is_word] = flat_batch.ids[name]
                rows[:, 0] = rows[:, 1] if name == TREEBANK_INPUT else ROOT_ID
            return flat_batch._replace(lengths=lengths, ids=ids)

        batch = self.vectorize_words(sentences).map_parts(pad_batch)
        if not self.backbone:
            return batch
        return add_subwords(
            batch, [build_sentence_row(self.backbone, sentence) for sentence in sentences]
        )

    def count_positions(self, sentence: Sentence) -> int:
        """Returns the length of `sentence` in a batch: its subwords, or its words and the root."""
        if self.backbone:
            return len(build_sentence_row(self.backbone, sentence).ids)
        return len(sentence) + 1

    def vectorize_words(self, sentences: Sequence[Sentence]) -> Batch:
        """Converts `sentences` to ids of shape `[words]`, without roots, padding or lengths."""
        forms = concatenate_column(sentences, "form")
        ids, character_table = self._form_encoder.encode_forms(forms)
        for name, vocabulary in self.inputs.items():
            if name == TREEBANK_INPUT:
                ids[name] = vocabulary.get_ids([self.treebank]).repeat(len(forms))
            elif name not in ids:
                ids[name] = vocabulary.get_ids(_read_column(name, sentences))
        source = self.source and self.source.featurizer.vectorize_words(sentences)
        return Batch(None, ids, character_table, source)

    @cached_property
    def _form_encoder(self) -> FormEncoder:
        return FormEncoder(self.inputs, self.transliterates, self.symbol_replacements)

    def get_gold_ids(self, words: Sequence[Word]) -> dict[str, Ids]:
        """Returns the ids of the gold tags and labels of `words`, by the name of the output.

        A value that is missing or not in the vocabulary gets a reserved id.
        """
        ids = {"labels": self.labels.get_ids(word.deprel if word.head else BLANK for word in words)}
        for name, vocabulary in self.tags.items():
            ids[name] = vocabulary.get_ids(_get_gold_tag(name, word) for word in words)
        return ids


def collect_example_forms(tagged_forms: Iterable[tuple[str, str]]) -> dict[str, list[str]]:
    """Returns the first distinct forms of each UPOS in `tagged_forms`, pairs of form and UPOS."""
    forms: defaultdict[str, list[str]] = defaultdict(list)
    for form, upos in dict.fromkeys(tagged_forms):
        if upos != BLANK and len(forms[upos]) < _EXAMPLE_FORM_COUNT:
            forms[upos].append(form)
    return dict(forms)


def has_column(name: str, words: Iterable[Word]) -> bool:
    """Returns whether `words` annotate the column `name`: one that is `_` throughout does not."""
    return any(getattr(word, name) not in (BLANK, MISSING) for word in words)


def _read_column(name: str, sentences: Sequence[Sentence]) -> list[str]:
    values = concatenate_column(sentences, name)
    return [fold_lowercase(value) for value in values] if name == "lemma" else values


def _build_input_vocabulary(
    name: str, sentences: Sequence[Sentence], forms: Sequence[str], min_count: int
) -> Vocabulary:
    if name == CHARACTERS_INPUT:
        return Vocabulary.from_values("".join(map(truncate_spelling, forms)), min_count=2)
    extract_feature = FORM_FEATURES.get(name)
    values = map(extract_feature, forms) if extract_feature else _read_column(name, sentences)
    # Values below the minimum count train the embedding of the unknown id.
    min_counts = dict.fromkeys(LEXICAL_COLUMNS, min_count) | {"suffix": 3, "shape": 3}
    return Vocabulary.from_values(values, min_counts.get(name, 1))


def _build_tag_vocabulary(name: str, words: Sequence[Word]) -> Vocabulary:
    return Vocabulary.from_values(getattr(word, name) for word in words if word.is_annotated(name))


def _get_gold_tag(name: str, word: Word) -> str:
    if not word.is_annotated(name):
        return MISSING
    return (derive_regular_rule(word) or MISSING) if name == "lemma" else getattr(word, name)
