"""Encodes words with a pretrained transformer, followed by BiLSTMs."""

from typing import Any

from keras import ops

from tfparser.config.keys import Config
from tfparser.network.encoders.bilstm import BiLstmEncoder
from tfparser.network.subword_encoder import SubwordEncoder
from tfparser.preprocessing.batches import Batch, Tensor
from tfparser.preprocessing.featurizer import Featurizer


class TransformerEncoder(BiLstmEncoder):
    """Extends `BiLstmEncoder` with a vector for each word from the backbone of `featurizer`.

    That vector is concatenated with the word's embeddings, and is also the residual input of the
    shared BiLSTM.
    """

    def __init__(self, config: Config, featurizer: Featurizer, **kwargs: Any) -> None:
        super().__init__(config, featurizer, **kwargs)
        assert featurizer.backbone
        self.pieces = SubwordEncoder(
            featurizer.backbone,
            config,
            layer_count=config.backbone_layers,
            output_dim=config.piece_dim,
            subword_dropout=config.word_dropout,
        )

    def compute_contextual_vectors(self, batch: Batch, training: bool) -> Tensor:
        """Returns the backbone's vectors for `batch`: `[batch, positions, piece_dim]`."""
        return ops.cast(self.pieces(batch, training=training), self.compute_dtype)
