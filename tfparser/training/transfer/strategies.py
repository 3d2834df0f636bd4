"""The three ways to initialize a model: from scratch, by fine-tuning, and by stacking.

Only the methods that copy weights import TensorFlow, so that invalid data is rejected quickly.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Self

from tfparser.errors import Parameter, ParameterError
from tfparser.preprocessing.featurizer import Featurizer, SourceModel
from tfparser.preprocessing.form_encoder import PRETRAINED_INPUT
from tfparser.preprocessing.vocabulary import TREEBANK_INPUT, Vocabulary
from tfparser.segmentation.features import SegmenterFeaturizer
from tfparser.storage.model_directory import ModelDirectory
from tfparser.storage.provenance import OverlapCounter, Provenance, is_same_language
from tfparser.text.lexicon import EMPTY_LEXICON, Lexicon
from tfparser.training.data.corpora import TrainingData

if TYPE_CHECKING:
    from tfparser.network.model import Network
    from tfparser.network.segmenter import SegmenterNetwork

_UNIVERSAL_COLUMNS = ("upos", "feats")

type TransferStrategy = FromScratch | FineTuning | Stacking


class FromScratch:
    """Trains from random weights. Its members define the interface of every strategy.

    Attributes:
        source: The model to start from, which is None here.
        is_same_language: Whether `source` has the language of the training data.
        is_domain_adaptation: Whether `source` is fine-tuned in its own language.
        parser_starts_trained: Whether the parser's initial weights already parse.
        segmenter_starts_trained: Whether the segmenter's initial weights already segment.
        identity: A JSON value that identifies the strategy and `source` in `run.json`.
    """

    source = None
    is_same_language = False
    is_domain_adaptation = False
    parser_starts_trained = False
    segmenter_starts_trained = False
    identity = None

    def validate_data(self, data: TrainingData) -> None:
        """Raises a `ParameterError` if `source` cannot be trained on `data`."""

    def compare_languages(self, data: TrainingData) -> Self:
        """Returns the strategy with `is_same_language` set for `data`."""
        return self

    def generate_summary(self, data: TrainingData) -> Iterator[str]:
        """Yields log lines about `source`, and about its overlap with the dev part of `data`."""
        yield from ()

    def merge_lexicon(self, lexicon: Lexicon) -> Lexicon:
        """Returns `lexicon` with the entries that are inherited from `source`."""
        return lexicon

    def merge_parser_featurizer(self, featurizer: Featurizer) -> Featurizer:
        """Returns `featurizer`, fitted on the new data, with the inherited vocabularies."""
        return featurizer

    def merge_segmenter_featurizer(self, featurizer: SegmenterFeaturizer) -> SegmenterFeaturizer:
        """Returns `featurizer`, fitted on the new data, with the inherited vocabularies."""
        return featurizer

    def merge_provenance(self, provenance: Provenance) -> Provenance:
        """Returns `provenance`, that of the new data, with the inherited sources."""
        return provenance

    def initialize_parser(self, network: Network) -> list[str]:
        """Copies the inherited weights into `network`, and returns log lines about them."""
        return []

    def initialize_segmenter(self, network: SegmenterNetwork) -> list[str]:
        """Copies the inherited weights into `network`, and returns log lines about them."""
        return []


@dataclass(frozen=True)
class _FromSourceModel(ABC):
    """The steps that fine-tuning and stacking share. `FromScratch` documents the interface."""

    source: ModelDirectory
    is_same_language: bool = False

    @property
    def segmenter_starts_trained(self) -> bool:
        return self.source.segmenter_featurizer is not None

    def compare_languages(self, data: TrainingData) -> Self:
        is_same = is_same_language(self.source.provenance, data.build_provenance())
        return replace(self, is_same_language=is_same)

    def generate_summary(self, data: TrainingData) -> Iterator[str]:
        if self.is_same_language:
            yield f"{self._description}, in the same language."
        else:
            yield (
                f"{self._description}, in another language: "
                "its lemmas, XPOS tags and contractions are left out."
            )
        overlap = OverlapCounter(self.source.provenance)
        if list(overlap.count_sentences(data.dev)) and (warning := overlap.format_warning("dev")):
            yield warning

    def merge_lexicon(self, lexicon: Lexicon) -> Lexicon:
        return lexicon.merge_with(self._inherited_lexicon)

    def merge_parser_featurizer(self, featurizer: Featurizer) -> Featurizer:
        source_featurizer = self.source.featurizer.restrict_to_language()
        if featurizer.tables.lexicon is source_featurizer.tables.lexicon:
            # The source model's data is larger, so its estimate for this lexicon is better.
            miss_rates = source_featurizer.tables.lexicon_miss_rates
            featurizer = featurizer.replace_tables(lexicon_miss_rates=miss_rates)
        labels = featurizer.labels.merge_with(source_featurizer.labels)
        return self._inherit_vocabularies(replace(featurizer, labels=labels), source_featurizer)

    def merge_segmenter_featurizer(self, featurizer: SegmenterFeaturizer) -> SegmenterFeaturizer:
        source_featurizer = self.source.segmenter_featurizer
        if source_featurizer is None:
            return featurizer
        conventions = dict(featurizer.conventions)
        if self.is_same_language:
            default = source_featurizer.current_conventions
            for treebank in conventions:
                inherited = source_featurizer.conventions.get(treebank, default)
                conventions[treebank] = conventions[treebank].merge_with(inherited)
        if featurizer.splittable_runs is not None:
            splittable_runs = source_featurizer.splittable_runs if self.is_same_language else None
            if splittable_runs is None:  # no data shows that the inherited runs are never split
                source_runs = frozenset(source_featurizer.inputs["run"].entries)
                splittable_runs = source_runs.difference(featurizer.inputs["run"].entries)
            featurizer = replace(
                featurizer, splittable_runs=featurizer.splittable_runs | splittable_runs
            )
        return replace(
            featurizer,
            inputs=_merge_inputs(featurizer.inputs, source_featurizer.inputs, list(conventions)),
            conventions=conventions,
            symbol_replacements=source_featurizer.symbol_replacements,
        )

    def merge_provenance(self, provenance: Provenance) -> Provenance:
        inherited = self.source.provenance
        if self.is_same_language:
            has_language = provenance.languages != [None]
            provenance = replace(
                provenance,
                languages=provenance.languages if has_language else inherited.languages,
                common_words=max(provenance.common_words, inherited.common_words, key=len),
            )
        excluded_types = ["backbone"] if self._inherited_lexicon else ["backbone", "lexicon"]
        sources = inherited.list_inherited_sources(self.source.path.resolve().name, excluded_types)
        return replace(
            provenance,
            sources=provenance.sources + sources,
            sentence_hashes=provenance.sentence_hashes | inherited.sentence_hashes,
        )

    def initialize_segmenter(self, network: SegmenterNetwork) -> list[str]:
        from tfparser.training.transfer.weights import copy_segmenter_weights

        if not self.segmenter_starts_trained:
            return ["The segmenter is new."]
        report = copy_segmenter_weights(self.source, network)
        if not self.is_same_language:
            network.reset_multiword_outputs()
        return report

    @property
    def _inherited_lexicon(self) -> Lexicon:
        return self.source.featurizer.tables.lexicon if self.is_same_language else EMPTY_LEXICON

    @property
    @abstractmethod
    def _description(self) -> str:
        """The start of the summary's first line."""

    @abstractmethod
    def _inherit_vocabularies(
        self, featurizer: Featurizer, source_featurizer: Featurizer
    ) -> Featurizer:
        """Performs the part of `merge_parser_featurizer` that depends on the strategy."""


class FineTuning(_FromSourceModel):
    """Continues to train a copy of `source`, whose vocabularies grow to cover the new data."""

    parser_starts_trained = True

    @property
    def is_domain_adaptation(self) -> bool:
        """Whether the new data has the language of `source`."""
        return self.is_same_language

    @property
    def identity(self) -> list[str | bool]:
        """The fingerprint of `source`, and False for "is stacked"."""
        return [self.source.compute_fingerprint(), False]

    def validate_data(self, data: TrainingData) -> None:
        """Raises a `ParameterError` if the vectors of `data` and `source` differ in dimension."""
        expected_dim = self.source.featurizer.pretrained_dim
        if expected_dim and data.vectors and data.vectors.table.shape[1] != expected_dim:
            raise ParameterError(
                t"{self.source.path} reads word vectors of {expected_dim} dimensions, and "
                t"{data.vectors.name} has {data.vectors.table.shape[1]}. "
                t"Omit {Parameter('vectors')}, or use {Parameter('stack_on')}."
            )

    def initialize_parser(self, network: Network) -> list[str]:
        """Copies all weights of `source` into `network`, and returns log lines about them."""
        from tfparser.training.transfer.weights import copy_parser_weights

        return copy_parser_weights(self.source, network)

    @property
    def _description(self) -> str:
        return f"Starting from {self.source.path}"

    def _inherit_vocabularies(
        self, featurizer: Featurizer, source_featurizer: Featurizer
    ) -> Featurizer:
        inputs = _merge_inputs(featurizer.inputs, source_featurizer.inputs, featurizer.treebanks)
        tags = dict(featurizer.tags)
        for column, source_tags in source_featurizer.tags.items():
            if column not in inputs and self._inherits_tags(column, tags.get(column), source_tags):
                tags[column] = tags.get(column, Vocabulary([])).merge_with(source_tags)
        if "upos" in inputs and "upos" in source_featurizer.tags:
            inputs["upos"] = inputs["upos"].merge_with(source_featurizer.tags["upos"])
        tables = featurizer.tables
        if self.is_same_language:
            tables = tables.merge_with(source_featurizer.tables, source_featurizer.treebank)
        return replace(
            featurizer,
            inputs=inputs,
            tags=tags,
            tables=tables,
            pretrained_dim=featurizer.pretrained_dim or source_featurizer.pretrained_dim,
            source=source_featurizer.source,
            symbol_replacements=source_featurizer.symbol_replacements,
            example_forms=source_featurizer.example_forms | featurizer.example_forms,
        )

    def _inherits_tags(self, column: str, tags: Vocabulary | None, source_tags: Vocabulary) -> bool:
        """`tags` is None if the new data lacks `column`."""
        if not self.is_same_language:
            return tags is not None and column in _UNIVERSAL_COLUMNS
        if tags is None or column != "xpos":
            return True
        # A language may have several XPOS tag sets. Unlearning the wrong one would harm UPOS.
        shared_count = len(set(tags.entries).intersection(source_tags.entries))
        return 2 * shared_count >= len(tags.entries)


class Stacking(_FromSourceModel):
    """Trains a new parser that reads the hidden layers of `source` as additional inputs."""

    parser_starts_trained = False
    is_domain_adaptation = False

    @property
    def identity(self) -> list[str | bool]:
        """The fingerprint of `source`, and True for "is stacked"."""
        return [self.source.compute_fingerprint(), True]

    def validate_data(self, data: TrainingData) -> None:
        """Raises a `ParameterError` if `source` is stacked or has a backbone, for any `data`."""
        hint = t"Use {Parameter('init_from')} to fine-tune it."
        if self.source.featurizer.source:
            raise ParameterError(t"{self.source.path} is itself stacked. {hint}")
        if self.source.featurizer.backbone:
            raise ParameterError(t"{self.source.path} has a backbone. {hint}")

    def initialize_parser(self, network: Network) -> list[str]:
        """Copies `source` into the lower layers of `network`, and returns log lines about them."""
        from tfparser.training.transfer.weights import copy_stacked_weights

        return copy_stacked_weights(self.source, network)

    @property
    def _description(self) -> str:
        return f"Stacking on {self.source.path}"

    def _inherit_vocabularies(
        self, featurizer: Featurizer, source_featurizer: Featurizer
    ) -> Featurizer:
        return replace(featurizer, source=SourceModel(self.source.config, source_featurizer))


def _merge_inputs(
    inputs: dict[str, Vocabulary], source_inputs: dict[str, Vocabulary], treebanks: list[str]
) -> dict[str, Vocabulary]:
    merged = {
        name: vocabulary.merge_with(source_inputs.get(name)) for name, vocabulary in inputs.items()
    }
    if PRETRAINED_INPUT in source_inputs:
        merged[PRETRAINED_INPUT] = inputs.get(PRETRAINED_INPUT, source_inputs[PRETRAINED_INPUT])
    if TREEBANK_INPUT in source_inputs:
        merged[TREEBANK_INPUT] = Vocabulary(treebanks)
    return merged
