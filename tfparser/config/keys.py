"""`Config`: the hyperparameters of a model and its training, with their validation."""

import math
import typing
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any

from tfparser.errors import Parameter, ParameterError, create_unknown_name_error

AUTO = "auto"
FORM_INPUTS = ("form", "characters", "suffix", "shape")  # inputs computed from a word's form
TAG_COLUMNS = ("upos", "xpos", "feats", "lemma")
SYSTEM_NAMES = ("arc_eager", "arc_standard", "swap")
ACTIVATION_NAMES = ("relu", "tanh")
# The keys of `config.json`, of `run.json` and of a user's settings, in their stored order.
# Each is also the name of a field of `Config`, so renaming a field fails instead of changing a key.
CONFIG_KEYS = """
    inputs tags separate_features system form_dim tag_dim treebank_dim transliteration min_count
    common_forms character_encoder character_dim spelling_dim encoder shared_lstm_dims
    tagger_lstm_dims tagger_dim parser_lstm_dims lstm_wiring backbone backbone_layers
    adapted_layers adapter_dim piece_dim segmenter_backbone_layers stack_window buffer_window
    arc_dims label_dims activation sure_probability segmenter segmenter_dim segmenter_skips
    segmenter_dropout segmenter_word_dropout segmenter_learning_rate segmenter_epochs
    segmenter_batch_characters
    augmentation grafting dropout arc_dropout label_dropout word_dropout rare_word_dropout
    treebank_dropout l2 head_selection_dim head_selection_weight optimizer learning_rate
    batch_words epochs epoch_words max_epoch_words gold_phase freeze patience seed precision
""".split()
# The keys that determine a network's layers. A model inherits them from its source model.
ARCHITECTURE_KEYS = (
    *("inputs", "tags", "system", "form_dim", "tag_dim", "treebank_dim", "character_encoder"),
    *("character_dim", "spelling_dim", "shared_lstm_dims", "tagger_lstm_dims", "tagger_dim"),
    *("parser_lstm_dims", "lstm_wiring", "stack_window", "buffer_window", "arc_dims"),
    *("label_dims", "activation", "head_selection_dim", "segmenter", "segmenter_dim"),
    *("encoder", "backbone", "backbone_layers", "adapted_layers", "adapter_dim", "piece_dim"),
    *("segmenter_backbone_layers", "separate_features", "segmenter_skips"),
)
_BOOLEAN_VALUES = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


def _declare_choices(default: Any, choices: Iterable[str]) -> Any:
    return field(default=default, metadata={"choices": tuple(choices)})


def _declare_range(default: Any, minimum: float, upper_bound: float = math.inf) -> Any:
    return field(default=default, metadata={"range": (minimum, upper_bound)})


@dataclass(frozen=True)
class Config:
    """The hyperparameters. Their defaults are the `default` preset.

    docs/training.md describes each key.

    Raises:
        ParameterError: If a value is out of range, or conflicts with another.
    """

    # What the network reads and predicts
    inputs: tuple[str, ...] = _declare_choices(FORM_INPUTS, [*FORM_INPUTS, "lemma", "upos", "xpos"])
    tags: tuple[str, ...] = _declare_choices(TAG_COLUMNS, TAG_COLUMNS)
    separate_features: bool = False
    system: str = _declare_choices("swap", SYSTEM_NAMES)

    # Word vectors
    form_dim: int = 64
    tag_dim: int = 32
    treebank_dim: int = _declare_range(16, 0)
    transliteration: str = _declare_choices("none", ["none", "latin"])
    min_count: int = 1
    common_forms: int | None = None
    character_encoder: str = _declare_choices("convolution", ["convolution", "lstm"])
    character_dim: int = 32
    spelling_dim: int = _declare_range(192, 2)

    # Encoder
    encoder: str = "bilstm"
    shared_lstm_dims: tuple[int, ...] = (128, 128)
    tagger_lstm_dims: tuple[int, ...] = ()
    tagger_dim: int = 128
    parser_lstm_dims: tuple[int, ...] = (128,)
    lstm_wiring: str = _declare_choices("residual", ["residual", "plain"])

    # The encoder `transformer`
    backbone: str = "FacebookAI/xlm-roberta-base@e73636d4f797dec63c3081bb6ed5c7b0bb3f2089"
    backbone_layers: int = 10
    adapted_layers: int = _declare_range(7, 0)
    adapter_dim: int = 64
    piece_dim: int = 384
    segmenter_backbone_layers: int = _declare_range(4, 0)

    # Arc and label MLPs
    stack_window: int = 3
    buffer_window: int = _declare_range(1, 0)
    arc_dims: tuple[int, ...] = (128,)
    label_dims: tuple[int, ...] = (128,)
    activation: str = _declare_choices("relu", ACTIVATION_NAMES)
    sure_probability: float | None = _declare_range(None, 0, 1)

    # Segmenter
    segmenter: str = _declare_choices("convolution", ["convolution", "lstm", "none"])
    segmenter_dim: int = 96
    segmenter_skips: bool = False
    segmenter_dropout: float = _declare_range(0.15, 0, 1)
    segmenter_word_dropout: float = _declare_range(0.15, 0, 1)
    segmenter_learning_rate: float = _declare_range(0.006, 0)
    segmenter_epochs: int | None = _declare_range(None, 0)
    segmenter_batch_characters: int | None = None

    # Regularisation
    augmentation: float = _declare_range(0.1, 0, 1)
    grafting: float = _declare_range(0.0, 0, 1)
    dropout: float = _declare_range(0.33, 0, 1)
    arc_dropout: float = _declare_range(0.2, 0, 1)
    label_dropout: float = _declare_range(0.2, 0, 1)
    word_dropout: float = _declare_range(0.15, 0, 1)
    rare_word_dropout: float = _declare_range(0.6, 0, 1)
    treebank_dropout: float = _declare_range(0.1, 0, 1)
    l2: float = _declare_range(0.0, 0)
    head_selection_dim: int = _declare_range(96, 0)
    head_selection_weight: float = _declare_range(4.0, 0)

    # Optimisation
    optimizer: str = _declare_choices("adam", ["adam", "momentum"])
    learning_rate: float = _declare_range(0.006, 0)
    batch_words: int | None = None
    epochs: int | None = _declare_range(None, 0)
    epoch_words: int = _declare_range(0, 0)
    max_epoch_words: int | None = None
    gold_phase: float = _declare_range(0.0, 0, 1)
    freeze: tuple[str, ...] = _declare_choices(
        (), ["embedder", "shared_lstm", "tagger", "parser_lstm"]
    )
    patience: int | None = None
    seed: int = _declare_range(1, 0, 2**31)
    precision: str = _declare_choices(AUTO, [AUTO, "float32", "mixed_float16", "mixed_bfloat16"])

    def __post_init__(self) -> None:
        for config_field in fields(self):
            value = getattr(self, config_field.name)
            for item in value if isinstance(value, tuple) else [value]:
                _validate_value(config_field.name, item, config_field.metadata)
        for name in ("inputs", "arc_dims", "label_dims"):
            if not getattr(self, name):
                raise ParameterError(f"{name} must have at least one value. Received none.")
        if self.backbone != Config.backbone and not self.has_backbone:
            raise ParameterError(
                t"backbone requires {Parameter('preset', 'accurate')} or encoder=transformer. "
                t"Received: encoder={self.encoder}."
            )

    @property
    def input_columns(self) -> tuple[str, ...]:
        """The CoNLL-U columns that the model reads, which its input must have."""
        return tuple(name for name in self.inputs if name not in FORM_INPUTS)

    @property
    def has_backbone(self) -> bool:
        """Whether the encoder is a pretrained transformer."""
        return self.encoder == "transformer"

    @property
    def has_segmenter(self) -> bool:
        """Whether the model has a segmenter. With `input_columns` it cannot read raw text."""
        return self.segmenter != "none" and not self.input_columns

    def replace_values(self, values: Mapping[str, Any]) -> Config:
        """Returns a copy in which `values` replace those of `self`.

        Args:
            values: Values by config key. Each is typed, or a string as on the command line.

        Raises:
            ParameterError: If a key is unknown, or a value has the wrong type or is out of range.
        """
        types = typing.get_type_hints(type(self))
        for key in values:
            if key not in types:
                raise create_unknown_name_error(
                    "config key", key, types, "docs/training.md lists them."
                )
        return replace(
            self, **{key: _convert_value(key, values[key], types[key]) for key in values}
        )

    def to_json(self) -> dict[str, Any]:
        """Returns the values by stored key. `Config().replace_values` restores them."""
        return {key: getattr(self, key) for key in CONFIG_KEYS}


def parse_boolean(name: str, value: str) -> bool:
    """Parses `value`, the text of the Boolean option `name`, or raises a `ParameterError`."""
    if value.lower() not in _BOOLEAN_VALUES:
        raise ParameterError(f"{name} must be true or false. Received: {value!r}.")
    return _BOOLEAN_VALUES[value.lower()]


def _validate_value(key: str, value: Any, metadata: Mapping[str, Any]) -> None:
    if "choices" in metadata:
        if value not in metadata["choices"]:
            choices = metadata["choices"]
            raise create_unknown_name_error(
                f"value of {key}", value, choices, f"Choose from: {', '.join(choices)}."
            )
    elif not isinstance(value, bool | str | None):
        minimum, upper_bound = metadata.get("range", (1, math.inf))
        if not minimum <= value < upper_bound:
            limit = f" and below {upper_bound}" if upper_bound < math.inf else ""
            raise ParameterError(f"{key} must be at least {minimum}{limit}. Received: {value}.")


def _convert_value(key: str, value: Any, value_type: Any) -> Any:
    if typing.get_origin(value_type) is tuple:
        if isinstance(value, str):
            value = [item.strip() for item in value.split(",") if item.strip()]
        items = value if isinstance(value, list | tuple) else [value]
        return tuple(_convert_value(key, item, typing.get_args(value_type)[0]) for item in items)
    if type(None) in typing.get_args(value_type):
        return (
            None
            if value in (None, AUTO)
            else _convert_value(key, value, typing.get_args(value_type)[0])
        )
    if value_type is bool:
        return parse_boolean(key, str(value))
    try:
        return value_type(str(value))
    except ValueError:
        expected = "an integer" if value_type is int else "a number"
        raise ParameterError(f"{key} must be {expected}. Received: {value!r}.") from None
