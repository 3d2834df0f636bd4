"""Runs the validation of `train` on the user's files, and collects all of its errors."""

from collections.abc import Sequence
from pathlib import Path

from tfparser.config.keys import TAG_COLUMNS
from tfparser.config.overrides import ConfigOverrides
from tfparser.errors import InputError
from tfparser.preprocessing.featurizer import has_column
from tfparser.training.data.corpora import TrainingData, load_corpus_files
from tfparser.training.data.error_handling import handle_input_error


def check_training_files(
    train_paths: Sequence[Path],
    dev_paths: Sequence[Path],
    lexicon_path: Path | None,
    encoding: str,
    given_tags: bool,
) -> tuple[TrainingData, list[InputError]]:
    """Loads and validates files as `train` does, without importing TensorFlow.

    Args:
        train_paths: The training files.
        dev_paths: The dev files.
        lexicon_path: The lexicon, if there is one.
        encoding: The encoding of all files.
        given_tags: Whether the model would read UPOS from its input.

    Returns:
        The data, and the errors. If there are none, `train` would use exactly this data.

    Raises:
        OSError: If a file cannot be opened.
    """
    errors: list[InputError] = []
    config = ConfigOverrides.from_options(given_tags=given_tags).build_config()
    corpus = load_corpus_files(train_paths, dev_paths, encoding, on_error=errors.append)
    corpus.validate_annotation(config.input_columns, errors.append)
    data = TrainingData([corpus]).remove_dev_leaks()
    if lexicon_path:
        with handle_input_error(errors.append):
            data = data.load_lexicon(lexicon_path, encoding)
    return data, errors


def list_annotated_columns(data: TrainingData) -> list[str]:
    """Returns the names of the CoNLL-U columns for which the valid `data` has training values."""
    words = [word for sentence in data.train for word in sentence.words]
    columns = [column for column in (*TAG_COLUMNS, "deprel") if has_column(column, words)]
    return ["HEAD", *map(str.upper, columns)]
