"""Defines the network of the tagger and parser."""

import json
from typing import TYPE_CHECKING, Any

import keras
import numpy as np
import tensorflow as tf

from tfparser.config.keys import Config
from tfparser.errors import create_unknown_name_error
from tfparser.network.axes import Axes
from tfparser.network.encoders import ENCODERS
from tfparser.network.heads import HEAD_FACTORIES
from tfparser.network.layers import remove_padding
from tfparser.network.optimizers import TriangularSchedule, build_optimizer
from tfparser.network.trainable import HeadTensors, TrainableNetwork
from tfparser.preprocessing.batches import Batch, Encoding, Example, Tensor
from tfparser.preprocessing.featurizer import Featurizer
from tfparser.storage.migrations import migrate_featurizer
from tfparser.text.sentence import Sentence

if TYPE_CHECKING:
    from tfparser.storage.model_directory import ModelDirectory
    from tfparser.training.data.datasets import NetworkOrigin, Sentences

# The keys of the network's config in a `.keras` file.
_CONFIG_KEY = "config"
_FEATURIZER_KEY = "featurizer"


@keras.saving.register_keras_serializable(package="tfparser", name="Network")
class Network(TrainableNetwork):
    """Combines an encoder with the heads that predict tags, transitions and labels.

    Training uses `call`. Parsing uses `encode`, which is compiled and exported, and passes its
    result to the decoder.

    Args:
        config: Supplies the architecture and the dropout rates.
        featurizer: Supplies the input and output vocabularies.

    Attributes:
        origin: The model of `load_network`, or the data of `build_network`. It completes the
            network in `save_network`, and is not stored in a `.keras` file.

    Raises:
        ParameterError: If `config.encoder` is not the name of an encoder.
    """

    def __init__(self, config: Config, featurizer: Featurizer) -> None:
        super().__init__("network", config.l2)
        if config.encoder not in ENCODERS:
            raise create_unknown_name_error("encoder", config.encoder, ENCODERS)
        self.config = config
        self.featurizer = featurizer
        self.origin: ModelDirectory | NetworkOrigin | None = None
        self.encoder = ENCODERS[config.encoder](config, featurizer, name="encoder")

        # A first call creates the weights. The heads need sizes that the encoder's call sets.
        batch = self.build_sample_batch()
        with keras.name_scope(self.name):
            self.encoder.output_shape = (None, None, self.encoder(batch).vectors.shape[2])
        self.heads = [
            head
            for create_heads in HEAD_FACTORIES
            for head in create_heads(config, featurizer, self.encoder)
        ]
        slot_count = config.stack_window + config.buffer_window
        example = Example(
            batch,
            targets={},
            slots=np.zeros((1, 1, slot_count), np.int32),
            is_legal=np.ones((1, 1, 1), np.int32),
            arcs=np.zeros((1, 2, 2), np.int32),
        )
        logits = self(example)
        for head in self.heads:
            head.output_shape = head.get_output_shape(logits[head.name])

    def call(self, example: Example | Batch, training: bool = False) -> HeadTensors:
        """Returns the logits for `example`, by the name of each head.

        A `Batch` has no oracle steps or arcs, so its result lacks `moves` and `labels`.
        """
        if isinstance(example, Batch):
            example = Example(example, {})
        encoding = self.encoder(example.batch, training=training)
        logits: dict[str, Tensor] = {}
        for head in self.heads:
            if example.slots is not None or not head.needs_oracle:
                logits[head.name] = head(encoding, example, dict(logits), training=training)
        return logits

    def list_head_names(self) -> list[str]:
        """Returns the keys of the logits and of the targets."""
        return [head.name for head in self.heads]

    def compute_head_losses(self, targets: HeadTensors, logits: HeadTensors) -> HeadTensors:
        """Returns each head's loss for `logits`, summed over its non-negative `targets`."""
        return {
            head.name: head.compute_loss(targets[head.name], logits[head.name])
            for head in self.heads
        }

    def compare_predictions(self, targets: HeadTensors, logits: HeadTensors) -> HeadTensors:
        """Returns whether each head's `logits` predict each of its `targets`."""
        return {
            head.name: head.compare_predictions(targets[head.name], logits[head.name])
            for head in self.heads
        }

    def prepare_dataset(
        self,
        dataset: Sentences,
        *,
        batch_words: int | None = None,
        shuffle: bool = True,
        augment: bool | None = None,
    ) -> tf.data.Dataset:
        """Converts annotated sentences to oracle examples for `fit`, `evaluate` and `predict`.

        Args:
            dataset: Records of the TFDS builder, the path of a CoNLL-U file, or sentences.
            batch_words: The mean number of words in a batch. The default is that of `train`.
            shuffle: Whether each pass draws new batches of sentences of similar length. Otherwise
                it has every sentence once, unaugmented and in order.
            augment: Whether to apply the config's augmentation and epoch size. The default is true
                only for sentences that `build_network` received, so dev data stays unchanged.

        Returns:
            One epoch of `(inputs, targets, sample_weight)` batches, with a known length.

        Raises:
            TfparserError: If `dataset` is empty or has invalid annotation, or the network was
                created under a strategy with several replicas.
        """
        from tfparser.training.data.datasets import prepare_dataset  # it imports this module

        return prepare_dataset(self, dataset, batch_words, shuffle, augment)

    def build_optimizer(self, total_steps: int) -> keras.Optimizer:
        """Creates the config's optimizer with the schedule of `train`, over `total_steps`."""
        schedule = TriangularSchedule(self.config.learning_rate, total_steps)
        return build_optimizer(self.config.optimizer, schedule)

    def summary(self, *args: Any, **kwargs: Any) -> None:
        """Prints each layer's output shape and size. The arguments are those of Keras."""
        # Keras reads `output_shape` only from a layer whose `build` has received a shape.
        build_shapes = [(layer, layer._build_shapes_dict) for layer in self.layers]
        try:
            for layer in self.layers:
                layer._build_shapes_dict = {"input_shape": None}
            super().summary(*args, **kwargs)
        finally:
            for layer, shapes in build_shapes:
                layer._build_shapes_dict = shapes

    def encode(self, batch: Batch) -> Encoding:
        """Computes the input of the decoder.

        Args:
            batch: The result of `featurizer.vectorize`.

        Returns:
            Float32 arrays without padding, with one row for the root and each word of every
            sentence.
        """
        encoding = Encoding._make(
            None if values is None else remove_padding(values, batch.lengths)
            for values in self.encoder(batch)
        )
        for head in self.heads:
            encoding = head.add_projections(encoding)
        return encoding

    def build_sample_batch(self) -> Batch:
        """Returns a batch of one word, which has every input of this network."""
        return self.featurizer.vectorize([Sentence.from_forms(["a"])])

    def get_axes(self) -> Axes:
        """Returns the weight axes that depend on the vocabularies or on the input columns."""
        axes: Axes = {}
        for layer in (self.encoder, *self.heads):
            axes |= layer.get_axes()
        return axes

    def get_config(self) -> dict[str, Any]:
        """Returns the config and the featurizer, as a `.keras` file stores them."""
        # The featurizer is one string, since Keras would otherwise visit every vocabulary entry.
        return {
            _CONFIG_KEY: self.config.to_json(),
            _FEATURIZER_KEY: json.dumps(self.featurizer.to_json()),
        }

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Network:
        """Creates an untrained network from `config`, the result of `get_config`."""
        config_values = keras.saving.deserialize_keras_object(config[_CONFIG_KEY])
        featurizer_json = migrate_featurizer(json.loads(config[_FEATURIZER_KEY]))
        return cls(Config().replace_values(config_values), Featurizer.from_json(featurizer_json))
