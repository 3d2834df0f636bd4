"""The training and evaluation files of an experiment."""

from collections.abc import Iterable
from pathlib import Path

from scripts.reproduction.experiments import GOLD_TAGS, PERSIAN, RAW_TEXT, Experiment
from tfparser import Sentence, read_conllu, write_conllu
from tfparser.errors import ParameterError
from tfparser.segmentation.spacing import generate_raw_text
from tfparser.treebanks.catalogue import get_treebank_language

# Without a dev file, one in this many training sentences is held out.
_HOLDOUT_INTERVAL = 10
_PERSIAN_HOLDOUT_INTERVAL = 50


class ExperimentData:
    """Locates an experiment's files, and writes those that no release has, such as a subset.

    Args:
        experiment: The experiment.
        releases_directory: The directory that holds the unpacked UD releases.
        output_directory: The directory for the derived files.
    """

    def __init__(
        self, experiment: Experiment, releases_directory: Path, output_directory: Path
    ) -> None:
        self._experiment = experiment
        self._releases_directory = releases_directory
        self._output_directory = output_directory

    def prepare_training_flags(self) -> list[str]:
        """Returns the flags of `tfparser train` that select the language and the data."""
        experiment = self._experiment
        flags = [f"--lang={get_treebank_language(experiment.treebank)}"]
        treebanks = list(experiment.extra_treebanks)
        if experiment.is_dev_only or experiment.subset_size or experiment.treebank == PERSIAN:
            train, _ = self._read_train_and_dev()
            if size := experiment.subset_size:
                train = train[:: max(len(train) // size, 1)][:size]
            flags.append(f"--train={self._write_file(f'{experiment.treebank}.conllu', train)}")
        else:
            treebanks.insert(0, experiment.treebank)
        if treebanks:
            ud_dir = self._get_release_directory(experiment.release)
            flags += [f"--treebank={','.join(treebanks)}", f"--ud_dir={ud_dir}"]
        return flags

    def prepare_gold_file(self, split: str) -> Path:
        """Returns the path of the gold annotation for `split`."""
        if split == "dev":
            _, dev = self._read_train_and_dev()
            return self._write_file("gold-dev.conllu", dev)
        return self.find_file(split)

    def prepare_input_file(self, setting: str, split: str) -> Path:
        """Returns the parser's input for `split`, with only the annotation that `setting` allows.

        For raw text, it is the shared task's text file if the release has one.
        """
        gold_path = self.prepare_gold_file(split)
        if setting != RAW_TEXT:
            columns = ["upos"] if setting == GOLD_TAGS else []
            sentences = (
                sentence.copy_without_annotation(columns) for sentence in read_conllu(gold_path)
            )
            return self._write_file("input.conllu", sentences)
        if (text_path := gold_path.with_suffix(".txt")).exists():
            return text_path
        text_path = self._output_directory / "input.txt"
        text_path.write_text("".join(generate_raw_text(list(read_conllu(gold_path)))), "utf-8")
        return text_path

    def find_file(
        self, split: str, release: str | None = None, treebank: str | None = None
    ) -> Path:
        """Returns the file of `split`. `release` and `treebank` default to the experiment's.

        Raises:
            ParameterError: If the release has no such file.
        """
        release = release or self._experiment.release
        treebank = treebank or self._experiment.treebank
        name, directory = f"{treebank}-ud-{split}.conllu", self._get_release_directory(release)
        if path := next(directory.glob(f"*/{name}"), None):
            return path
        raise ParameterError(f"{name} is not in {directory}.")

    def _read_train_and_dev(self) -> tuple[list[Sentence], list[Sentence]]:
        if self._experiment.treebank == PERSIAN:
            paths = [self.find_file("dev", "2.2", "fa_seraji")]
            paths += [self.find_file(split, "2.16", "fa_perdt") for split in ("dev", "test")]
            sentences = [sentence for path in paths for sentence in read_conllu(path)]
            return _hold_out_sentences(sentences, _PERSIAN_HOLDOUT_INTERVAL, first_index=0)
        train_path = self.find_file("train")
        sentences = list(read_conllu(train_path))
        dev_path = train_path.with_name(train_path.name.replace("-train", "-dev"))
        if dev_path.exists():
            return sentences, list(read_conllu(dev_path))
        return _hold_out_sentences(sentences, _HOLDOUT_INTERVAL, _HOLDOUT_INTERVAL - 1)

    def _get_release_directory(self, release: str) -> Path:
        return self._releases_directory / f"ud-treebanks-v{release}"

    def _write_file(self, name: str, sentences: Iterable[Sentence]) -> Path:
        path = self._output_directory / name
        with path.open("w", encoding="utf-8", newline="\n") as stream:
            write_conllu(sentences, stream)
        return path


def _hold_out_sentences(
    sentences: list[Sentence], interval: int, first_index: int
) -> tuple[list[Sentence], list[Sentence]]:
    """Returns the remaining sentences, and every `interval`-th one from `first_index`."""
    train = list(sentences)
    del train[first_index::interval]
    return train, sentences[first_index::interval]
