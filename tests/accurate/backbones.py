"""Tiny backbones with random weights, in the files that the model hub serves."""

import json
import os

import numpy as np
import pytest
from safetensors.numpy import save_file

from tests.helpers import TINY, TRAIN
from tfparser import read_conllu
from tfparser.backbones.backbone import Backbone
from tfparser.config.keys import Config

DIM, LAYERS, WINDOW = 32, 3, 32
OUTLIER = 5  # a unit with a much larger activation than the others, as in real backbones


def create_backbone_config(directory, **changes):
    """Returns the config keys of a tiny model on the backbone in `directory`, with `changes`."""
    sizes = {"backbone_layers": LAYERS, "adapted_layers": 2, "segmenter_backbone_layers": 2}
    sizes |= {"adapter_dim": 8, "piece_dim": 48}
    return TINY | sizes | {"encoder": "transformer", "backbone": str(directory)} | changes


def write_backbone(directory, model_type="xlm-roberta", seed=0):
    directory.mkdir(parents=True)
    tokenizer, is_bert = build_tokenizer_json(model_type), model_type == "bert"
    (directory / "tokenizer.json").write_text(json.dumps(tokenizer))
    config = {
        "model_type": model_type,
        "vocab_size": len(tokenizer["model"]["vocab"]),
        "hidden_size": DIM,
        "intermediate_size": 2 * DIM,
        "num_hidden_layers": LAYERS,
        "num_attention_heads": 4,
        "hidden_act": "gelu",
        "layer_norm_eps": 1e-12 if is_bert else 1e-5,
        "max_position_embeddings": WINDOW if is_bert else WINDOW + 2,
        "type_vocab_size": 2,
        "pad_token_id": 1,
    }
    (directory / "config.json").write_text(json.dumps(config))
    weights = _generate_weights(config, np.random.default_rng(seed))
    if is_bert:  # the names in Google's original checkpoints
        suffixes = {"weight": "gamma", "bias": "beta"}
        for name in [name for name in weights if "LayerNorm" in name]:
            layer, _, suffix = name.rpartition(".")
            weights[f"{layer}.{suffixes[suffix]}"] = weights.pop(name)
    prefix = "bert" if is_bert else "roberta"
    tensors = {f"{prefix}.{name}": values.astype(np.float32) for name, values in weights.items()}
    save_file(tensors, directory / "model.safetensors", {"format": "pt"})
    return directory


def load_real_backbone(name=Config.backbone):
    if "TEST_BACKBONES" not in os.environ:
        pytest.skip("needs TEST_BACKBONES=1, which allows downloads")
    return Backbone.from_name(name)


def build_tokenizer_json(model_type):
    """Returns the contents of `tokenizer.json`. Its format is the same for every `tokenizers`."""
    forms = sorted({word.form for sentence in read_conllu(TRAIN) for word in sentence.words})
    letters, words = (
        sorted({*"".join(forms), *"<>/"}),
        [form for form in forms[::2] if len(form) > 1],
    )
    special_tokens = ["<s>", "<pad>", "</s>", "<unk>", "<mask>"]
    if model_type == "bert":
        subwords = [*special_tokens, *letters, *words, *(f"##{letter}" for letter in letters)]
        model = {"type": "WordPiece", "vocab": _build_vocabulary(subwords), "unk_token": "<unk>"}
        model |= {"continuing_subword_prefix": "##", "max_input_chars_per_word": 100}
        pre_tokenizer = {"type": "BertPreTokenizer"}
    else:
        subwords = [*special_tokens, "▁", *letters, *(f"▁{word}" for word in words)]
        model = {"type": "Unigram", "vocab": [[subword, -1.0] for subword in subwords], "unk_id": 3}
        pre_tokenizer = {"type": "Metaspace", "replacement": "▁", "prepend_scheme": "always"}
        pre_tokenizer |= {"split": True}
    flags = dict.fromkeys(["single_word", "lstrip", "rstrip", "normalized"], False)
    normalizer = {"type": "BertNormalizer", "clean_text": True}  # it drops some characters
    normalizer |= {"handle_chinese_chars": True, "strip_accents": None, "lowercase": False}
    return {
        "version": "1.0",
        "added_tokens": [
            {"id": index, "content": token, "special": True, **flags}
            for index, token in enumerate(special_tokens)
        ],
        "normalizer": normalizer,
        "pre_tokenizer": pre_tokenizer,
        "post_processor": {"type": "BertProcessing", "cls": ["<s>", 0], "sep": ["</s>", 2]},
        "model": model,
    }


def _build_vocabulary(subwords):
    return {subword: index for index, subword in enumerate(subwords)}


def _generate_weights(config, rng):
    table_size_keys = {"word": "vocab_size", "position": "max_position_embeddings"}
    weights = {
        f"embeddings.{name}_embeddings.weight": rng.normal(size=(config[key], DIM))
        for name, key in (table_size_keys | {"token_type": "type_vocab_size"}).items()
    }
    dense_shapes = {f"attention.self.{name}": (DIM, DIM) for name in ("query", "key", "value")}
    dense_shapes |= {"attention.output.dense": (DIM, DIM)}
    dense_shapes |= {"intermediate.dense": (2 * DIM, DIM), "output.dense": (DIM, 2 * DIM)}
    norm_layers = ["embeddings"]
    for layer in (f"encoder.layer.{index}" for index in range(LAYERS)):
        norm_layers += [f"{layer}.attention.output", f"{layer}.output"]
        for name, shape in dense_shapes.items():
            weights[f"{layer}.{name}.weight"] = rng.normal(0, 0.1, shape)
            weights[f"{layer}.{name}.bias"] = rng.normal(0, 0.1, shape[0])
    for name in norm_layers:
        weights[f"{name}.LayerNorm.weight"] = rng.normal(1, 0.1, DIM)
        weights[f"{name}.LayerNorm.bias"] = rng.normal(0, 0.1, DIM)
        weights[f"{name}.LayerNorm.bias"][OUTLIER] = 4
    return weights
