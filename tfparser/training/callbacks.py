"""Provides the Keras callback that scores a network as a parser."""

from dataclasses import replace
from typing import Any

import keras

from tfparser.training.data.datasets import Sentences, read_corpus
from tfparser.training.loop import format_dev_logs
from tfparser.training.tasks import build_parser_factory, score_parser


class DevScores(keras.callbacks.Callback):
    """Parses the gold words of dev sentences after each epoch, and logs the scores.

    It adds `val_uas`, `val_las` and, if the network predicts UPOS, `val_upos`, as percentages.
    It must precede the callbacks that read them.

    Args:
        dataset: Records of the TFDS builder, the path of a CoNLL-U file, or sentences.

    Raises:
        TfparserError: If `dataset` is empty or malformed.
    """

    def __init__(self, dataset: Sentences) -> None:
        super().__init__()
        corpus = read_corpus(dataset)
        self._corpus = replace(corpus, train=[], dev=corpus.train)

    def on_train_begin(self, logs: dict[str, Any] | None = None) -> None:
        """Validates the dev sentences for the network. `logs` is not used."""
        self._corpus.validate_annotation(self.model.config.input_columns)
        self._create_parser = build_parser_factory(self.model)

    def on_epoch_end(self, epoch: int, logs: dict[str, Any] | None = None) -> None:
        """Adds the scores after `epoch` to `logs`."""
        if logs is not None:
            parser = self._create_parser(self._corpus.name)
            logs.update(format_dev_logs(score_parser(parser, self._corpus.dev)))
