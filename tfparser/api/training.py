"""`train`: validates its arguments, then loads the data, annotates plain text and trains."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from tfparser.api.models import PathLike, load, open_model, open_trained_model
from tfparser.config.overrides import ConfigOverrides
from tfparser.errors import Parameter, ParameterError
from tfparser.formats.inputs import Input, find_inputs
from tfparser.preprocessing.vocabulary import OTHER_TREEBANK
from tfparser.storage.bundled_models import locate_model
from tfparser.storage.model_directory import ModelDirectory, validate_destination
from tfparser.training.checkpoints import (
    create_checkpoint_directory,
    get_checkpoint_directory,
    validate_checkpoint_directory,
)
from tfparser.training.cluster import Cluster
from tfparser.training.data.corpora import TrainingData
from tfparser.training.distillation.annotation import annotate_text
from tfparser.training.distillation.pseudo_labels import add_pseudo_labels, list_teacher_sources
from tfparser.training.transfer.strategies import (
    FineTuning,
    FromScratch,
    Stacking,
    TransferStrategy,
)
from tfparser.training.workflow import DataOptions, RunOptions, load_training_data, run_training
from tfparser.treebanks.catalogue import get_treebank_language
from tfparser.utils.files import DEFAULT_ENCODING, STDIN
from tfparser.utils.runtime import prepare_tensorflow


@dataclass(frozen=True, kw_only=True)
class _TextOptions:
    """Selects plain text, and the teacher that annotates it."""

    inputs: list[Input]
    encoding: str
    teacher_path: PathLike | None  # None for self-training
    teacher_model: ModelDirectory | None
    annotations_directory: Path | None


def train(
    lang: str | None = None,
    *,
    treebank: str | Sequence[str] = (),
    train: PathLike | Sequence[PathLike] = (),
    dev: PathLike | Sequence[PathLike] = (),
    text: PathLike | Sequence[PathLike] = (),
    teacher: PathLike | None = None,
    input_format: str | None = None,
    annotations: PathLike | None = None,
    encoding: str = DEFAULT_ENCODING,
    release: str | None = None,
    ud_dir: PathLike | None = None,
    out: PathLike | None = None,
    preset: str = "default",
    config: PathLike | None = None,
    set: str | Mapping[str, Any] = "",
    given_tags: bool = False,
    vectors: PathLike | None = None,
    lexicon: PathLike | None = None,
    init_from: PathLike | None = None,
    stack_on: PathLike | None = None,
    folds: int | None = None,
    epochs: int | None = None,
    seed: int | None = None,
    tensorboard: PathLike | None = None,
    mirrored: bool = False,
    resume: bool = False,
    overwrite: bool = False,
    callbacks: Sequence[Any] = (),
) -> Path:
    """Trains a model. The arguments but `callbacks` are those of `tfparser train`.

    Args:
        lang: The language whose default treebank to use. With `train` or `teacher`, only a name.
        treebank: The treebanks to use instead, as a list or separated by commas.
        train: The user's CoNLL-U files, which may be combined with `treebank`.
        dev: The user's CoNLL-U files that select the best epoch.
        text: Files or directories of plain text for the teacher to annotate.
        teacher: The model that annotates `text`. By default, one is trained on the gold data.
        input_format: The format of `text`. By default, it follows from each file's extension.
        annotations: A directory that keeps the teacher's parses for later runs.
        encoding: The encoding of the user's files.
        release: The UD release to download.
        ud_dir: An unpacked UD release to read instead. The default is `$UD_DIR`.
        out: The output directory. The default is `models/LANG`.
        preset: The name of a set of config values.
        config: A TOML file of config values, which override the preset.
        set: Config values that override the file, as a mapping or as `key=value,key=value`.
        given_tags: Whether the model reads UPOS from its input instead of predicting tags.
        vectors: A file of pretrained word2vec, fastText or GloVe vectors.
        lexicon: A tab-separated file of forms, lemmas, UPOS and optional FEATS.
        init_from: A model whose weights the new model starts from.
        stack_on: A model on top of which the new model is trained.
        folds: The number of cross-validation folds, for data without a dev file.
        epochs: The number of epochs. By default, it follows from the size of the data.
        seed: The random seed.
        tensorboard: A directory for TensorBoard logs.
        mirrored: Whether to use all GPUs of this machine.
        resume: Whether to continue an interrupted run from its last epoch.
        overwrite: Whether to replace a model or an unfinished run at `out`.
        callbacks: Keras callbacks for the parser's training. Their logs have each head's loss and
            accuracy and, with dev data, `val_uas` and `val_las`.

    Returns:
        The model's directory.

    Raises:
        TfparserError: If the arguments conflict, the data is invalid, or `out` is in use.
    """
    cluster = Cluster.from_environment()
    with cluster.propagate_errors():
        overrides = ConfigOverrides.from_options(
            preset, config, set, given_tags, epochs=epochs, seed=seed
        )
        transfer = _select_transfer_strategy(init_from, stack_on, lang)
        source_config = transfer.source.config if transfer.source else None
        prepare_tensorflow(overrides.build_config(source_config).has_backbone)
        inputs = _find_text_inputs(text, input_format)
        if inputs:
            _validate_text_inputs(inputs, folds, cluster, is_shared=bool(teacher and annotations))
        else:
            _reject_text_options(
                teacher=teacher, input_format=input_format, annotations=annotations
            )
        text_options = _TextOptions(
            inputs=inputs,
            encoding=encoding,
            teacher_path=teacher,
            teacher_model=open_model(teacher).select_language(lang) if teacher else None,
            annotations_directory=_expand_path(annotations),
        )
        treebanks, train_paths = _split_names(treebank), _expand_paths(train)
        # With a teacher, `lang` alone selects no treebank.
        is_text_only = teacher and not (release or ud_dir)
        data_options = DataOptions(
            lang=lang,
            file_lang=lang or _infer_language(init_from or stack_on, text_options.teacher_model),
            uses_treebanks=bool(treebanks or not (train_paths or is_text_only)),
            treebanks=treebanks,
            release=release,
            ud_dir=ud_dir,
            train_paths=train_paths,
            dev_paths=_expand_paths(dev),
            vectors_path=_expand_path(vectors),
            lexicon_path=_expand_path(lexicon),
            encoding=encoding,
            fold_count=folds,
        )
        _validate_data_options(data_options, has_teacher=bool(teacher))
        run_options = RunOptions(
            overrides=overrides,
            transfer=transfer,
            output_directory=_expand_path(out) or _get_default_directory(data_options, inputs),
            tensorboard_directory=_expand_path(tensorboard),
            resume=resume,
            overwrite=overwrite or resume,  # the interrupted run was allowed to write there
            mirrored=mirrored,
            cluster=cluster,
            callbacks=callbacks,
        )
        _validate_output_directory(run_options)

    with cluster.propagate_errors():
        data, data_folds = load_training_data(data_options, run_options)
    if inputs:
        data = _annotate_with_teacher(data, text_options, run_options)
    run_training(data, run_options, data_folds)
    return run_options.output_directory


def _select_transfer_strategy(
    init_from: PathLike | None, stack_on: PathLike | None, lang: str | None
) -> TransferStrategy:
    if init_from and stack_on:
        raise ParameterError(
            t"Pass either {Parameter('init_from')} or {Parameter('stack_on')}, not both. "
            t"Received: {init_from} and {stack_on}."
        )
    if init_from:
        return FineTuning(open_trained_model(init_from).select_language(lang))
    if stack_on:
        return Stacking(open_trained_model(stack_on).select_language(lang))
    return FromScratch()


def _reject_text_options(**options: PathLike | None) -> None:
    """Raises an error for the first of `options` that is set although there is no plain text."""
    for name, value in options.items():
        if value:
            raise ParameterError(
                t"{Parameter(name)} requires {Parameter('text')}. Received: {name}={str(value)!r}."
            )


def _validate_text_inputs(
    inputs: Sequence[Input], fold_count: int | None, cluster: Cluster, is_shared: bool
) -> None:
    """`is_shared` is whether all processes can use one teacher and one annotation directory."""
    text = Parameter("text")
    if fold_count is not None:
        raise ParameterError(
            t"{Parameter('folds')} cannot be combined with {text}, whose teacher may have been "
            t"trained on the held-out sentences. Received: folds={fold_count}."
        )
    for input_file in inputs:
        if input_file.name == STDIN:
            raise ParameterError(
                t"{text} must name files, since a resumed run reads them again. "
                t"Received standard input."
            )
        if input_file.input_format == "conllu":
            raise ParameterError(
                t"{text} must be plain text. Pass {input_file.name} as {Parameter('train')}."
            )
    if cluster.size > 1 and not is_shared:
        raise ParameterError(
            t"In a cluster, {text} requires {Parameter('teacher')} and {Parameter('annotations')}."
        )


def _validate_data_options(options: DataOptions, has_teacher: bool) -> None:
    if not (options.lang or options.treebanks or options.train_paths or has_teacher):
        raise ParameterError(
            t"Say what to train on: {Parameter('lang', 'en')}, "
            t"{Parameter('treebank', 'en_ewt')} or {Parameter('train', 'FILE')}."
        )
    if options.dev_paths and options.uses_treebanks and not options.train_paths:
        raise ParameterError(
            t"{Parameter('dev')} requires {Parameter('train')}, since a treebank has its own dev "
            t"file. Received: dev={str(options.dev_paths[0])!r}."
        )


def _validate_output_directory(options: RunOptions) -> None:
    if options.cluster.is_chief:
        validate_checkpoint_directory(options.output_directory, options.resume, options.overwrite)
        validate_destination(options.output_directory, options.overwrite)


def _annotate_with_teacher(
    data: TrainingData, options: _TextOptions, run_options: RunOptions
) -> TrainingData:
    """Returns `data` with the teacher's parses of `options.inputs`."""
    output_directory, cluster = run_options.output_directory, run_options.cluster
    checkpoint_directory = (
        create_checkpoint_directory(output_directory)
        if cluster.is_chief
        else get_checkpoint_directory(output_directory)
    )
    sources = [{"text": Path(text.name).name, "licence": None} for text in options.inputs]
    teacher_path, teacher_model = options.teacher_path, options.teacher_model
    if teacher_model:
        sources += list_teacher_sources(teacher_model, locate_model(teacher_path).name)
    else:
        teacher_path = checkpoint_directory / "teacher"
        _train_teacher(data, teacher_path, run_options)
        teacher_model = open_model(teacher_path)
    treebank = teacher_model.featurizer.treebank  # as selected by `lang`
    teacher = load(teacher_path, treebank=None if treebank == OTHER_TREEBANK else treebank)
    cache_directory = options.annotations_directory or checkpoint_directory / "annotations"
    parses = annotate_text(teacher, options.inputs, options.encoding, cache_directory)
    with cluster.propagate_errors():
        return add_pseudo_labels(data, parses, teacher_model, sources)


def _train_teacher(data: TrainingData, directory: Path, options: RunOptions) -> None:
    """Trains the teacher for self-training on the gold data, unless a resumed run has done so."""
    if not (options.resume and directory.exists()):
        resume = options.resume and get_checkpoint_directory(directory).exists()
        run_training(
            data,
            replace(
                options, output_directory=directory, resume=resume, overwrite=True, callbacks=()
            ),
        )


def _infer_language(
    source_path: PathLike | None, teacher_model: ModelDirectory | None
) -> str | None:
    """Returns the language of a bundled source model, or else of a monolingual teacher."""
    if source_path and (language := locate_model(source_path).language):
        return language
    if teacher_model and len(teacher_model.provenance.languages) == 1:
        return teacher_model.provenance.languages[0]
    return None


def _get_default_directory(options: DataOptions, inputs: Sequence[Input]) -> Path:
    if options.lang:
        name = options.lang
    elif options.train_paths:
        name = options.train_paths[0].stem
    elif options.treebanks:
        name = "-".join(dict.fromkeys(map(get_treebank_language, options.treebanks)))
    else:
        name = Path(inputs[0].name).stem
    return Path("models", name)


def _find_text_inputs(text: PathLike | Sequence[PathLike], input_format: str | None) -> list[Input]:
    """A string that names no existing path is a comma-separated list, as on the command line."""
    is_list = isinstance(text, str) and not Path(text).expanduser().exists()
    paths = _expand_paths(str(text).split(",") if is_list else text)
    return find_inputs(list(map(str, paths)), None, input_format) if paths else []


def _split_names(names: str | Sequence[str]) -> list[str]:
    return list(filter(None, names.split(",") if isinstance(names, str) else names))


def _expand_path(path: PathLike | None) -> Path | None:
    return Path(path).expanduser() if path else None


def _expand_paths(paths: PathLike | Sequence[PathLike]) -> list[Path]:
    path_list = [paths] if isinstance(paths, str | os.PathLike) else paths
    return [Path(path).expanduser() for path in path_list if path]
