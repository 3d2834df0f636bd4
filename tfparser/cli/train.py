"""The command `tfparser train`. The docstring of `train` is its help text."""

import inspect
import shlex
import sys
from typing import Any

from tfparser import api
from tfparser.evaluation.models import get_evaluation_setting
from tfparser.storage.provenance import summarize_fold_scores
from tfparser.training.cluster import Cluster


def train(**options: Any) -> None:
    """Train a model on a UD treebank, or on your own CoNLL-U file.

    Examples:
      tfparser train --lang=en
      tfparser train --treebank=af_afribooms --ud_dir=ud-treebanks-v2.16 --given_tags
      tfparser train --train=mine.conllu --dev=held-out.conllu --out=models/mine
      tfparser train --lang=hsb --init_from=en --folds=5
      tfparser train --lang=de --teacher=de-accurate --text=books

    Data:
      --lang=CODE          the language's default treebank; with --train, just a name
      --treebank=A[,B]     these treebanks instead, in one model
      --train=FILE         your own training file; it may join --treebank
      --dev=FILE           your own dev file, which selects the best epoch
      --folds=K            with no dev file, score by K-fold cross-validation
      --text=A[,B]         files or directories of plain text, which the teacher annotates
      --teacher=MODEL      default: a first model of the gold data. With a teacher, gold data
                           is optional, and --lang is just a name
      --input_format=NAME  of that text, as for `parse`
      --annotations=DIR    cache the teacher's parses here, for later runs
      --encoding=NAME      of your own files (default: UTF-8)
      --release=2.16       the UD release to download
      --ud_dir=DIR         an unpacked UD release instead of a download (default: $UD_DIR)

    Model:
      --init_from=MODEL    start from this model's weights, in any language; `en` is bundled
      --stack_on=MODEL     train a new model on top of this one
      --given_tags         read UPOS from the input instead of predicting tags
      --preset=NAME        default, fast, accurate, backoff, delexicalised, jaf2019 or bhat2018;
                           `accurate` downloads a pretrained encoder of 1.1 GB, once
      --config=FILE.toml   config keys, which override the preset (see docs/training.md)
      --set=KEY=VALUE,...  config keys, which override the file
      --vectors=FILE       pretrained word2vec, fastText or GloVe vectors
      --lexicon=FILE       lines of form, lemma, UPOS and optional FEATS, with tabs between
      --epochs=N           default: chosen from the size of the data
      --seed=N             default: 1
      --mirrored           use all GPUs of this machine; TF_CONFIG joins several machines

    Output:
      --out=DIR            default: models/LANG
      --overwrite          replace a model, or an unfinished run, that is there
      --resume             continue an interrupted run from its last epoch
      --tensorboard=DIR    also write TensorBoard logs
    """
    try:
        model_directory = api.train(**options)
    except KeyboardInterrupt:
        print("To continue from the last epoch, repeat the command with --resume.", file=sys.stderr)
        raise
    if not Cluster.from_environment().is_chief:
        print("Done. The chief saves the model.")
        return
    model = api.open_model(model_directory)
    if fold_count := options.get("folds"):
        setting = get_evaluation_setting(model.config)
        print(
            f"{fold_count} folds, {setting}:",
            "  ".join(summarize_fold_scores(model.provenance.fold_scores)),
        )
    for setting, scores in model.provenance.dev_scores.items():
        if scores:
            fields = [f"{metric} {score:.2f}" for metric, score in scores.items()]
            print(f"Dev, {setting}:", "  ".join(fields))
    print(f"Saved. To use it: tfparser parse --model={shlex.quote(str(model_directory))} FILE")


# The flags are the arguments of `api.train`, except for Python objects.
train.__signature__ = inspect.Signature(  # type: ignore[attr-defined]
    [
        parameter.replace(kind=parameter.KEYWORD_ONLY)
        for parameter in inspect.signature(api.train).parameters.values()
        if parameter.name != "callbacks"
    ]
)
