"""The TFDS builder `ud_treebanks`."""

import dataclasses
import io
import os
from collections.abc import Iterator
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any, ClassVar

import tensorflow as tf
import tensorflow_datasets as tfds
from filelock import FileLock

from tfparser.formats.conllu import read_conllu
from tfparser.text.sentence import Sentence
from tfparser.treebanks.records import build_features, decode_record, encode_record
from tfparser.treebanks.sources import TreebankSource, find_source, resolve_ud_directory
from tfparser.utils.logging import get_logger
from tfparser.utils.runtime import convert_tensorflow_write_errors

# The keys of the stored dataset metadata.
_FINGERPRINT_KEY = "fingerprint"
_EXAMPLE_LIMIT_KEY = "limit"
_RELEASE_KEY = "release"

_logger = get_logger(__name__)


@dataclasses.dataclass(eq=False)
class TreebankConfig(tfds.core.BuilderConfig):
    """The builder config of one treebank.

    Attributes:
        name: The treebank's code or repository.
        release: The UD release to download, or `None` for the default.
    """

    release: str | None = None


class _TreebankConfigs(dict[str, TreebankConfig]):
    """The listed builder configs by name. The `in` operator also accepts every unlisted name.

    For a name that is not in `builder_configs`, `tfds.load` bypasses the builder and reads the
    existing records, whichever files they were built from.
    """

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str)


class UdTreebanks(tfds.core.GeneratorBasedBuilder):
    """Builds any Universal Dependencies treebank, with one record per sentence in file order.

    TFDS identifies its output by the config name alone. The metadata therefore holds a fingerprint
    of the source files, and the records are rebuilt whenever it differs.

    Args:
        config: A treebank's code or repository, or a `TreebankConfig`.
        release: The UD release to download. It overrides the release of `config`.
        **kwargs: Arguments of `tfds.core.DatasetBuilder`.

    Attributes:
        source: The treebank's files. It is set by `download_and_prepare`.
    """

    VERSION = tfds.core.Version("1.0.0")
    RELEASE_NOTES: ClassVar = {"1.0.0": "Words, multiword tokens, empty nodes and comments."}
    # `tfds build` builds every listed config, so only one is listed. Any other name works too.
    BUILDER_CONFIGS: ClassVar = [TreebankConfig(name="en_ewt")]
    builder_configs: ClassVar = _TreebankConfigs(
        {config.name: config for config in BUILDER_CONFIGS}
    )

    source: TreebankSource

    def __init__(
        self,
        *,
        config: str | TreebankConfig | None = None,
        release: str | None = None,
        **kwargs: Any,
    ) -> None:
        if isinstance(config, TreebankConfig):
            config, release = config.name, release or config.release
        self.release = release
        super().__init__(config=config, **kwargs)

    @classmethod
    def get_builder_config(cls, name: str, version: object = None) -> TreebankConfig:
        """Returns the config for the treebank `name`, listed or not. `version` is ignored."""
        return cls.builder_configs.get(name) or TreebankConfig(name=name)

    def is_prepared(self) -> bool:
        """Returns whether records exist, and were checked if `$UD_DIR` or `release` is set.

        `tfds.load` skips the check in `download_and_prepare` if this method returns true.
        """
        needs_check = not hasattr(self, "source") and (self.release or resolve_ud_directory(None))
        return not needs_check and super().is_prepared()

    def download_and_prepare(
        self,
        *,
        download_dir: str | os.PathLike[str] | None = None,
        download_config: tfds.download.DownloadConfig | None = None,
        **kwargs: Any,
    ) -> None:
        """Locates or downloads the treebank, and builds its records unless they are current.

        Args:
            download_dir: The download cache. Defaults to `downloads` in the TFDS data directory.
            download_config: TFDS options. Its `manual_dir` may name an unpacked UD release, and
                defaults to `$UD_DIR`.
            **kwargs: Further arguments of the base method.

        Raises:
            TfparserError: If the treebank is unknown or malformed, or cannot be downloaded.
        """
        download_config = download_config or tfds.download.DownloadConfig()
        cache_directory = Path(download_dir or self.data_dir_root / "downloads")
        ud_dir = resolve_ud_directory(download_config.manual_dir)
        self.source = find_source(self.builder_config.name, self.release, ud_dir, cache_directory)
        build_identity = {
            _FINGERPRINT_KEY: self.source.compute_fingerprint(),
            # A truncated build must not be reused as the whole treebank.
            _EXAMPLE_LIMIT_KEY: download_config.max_examples_per_split,
        }
        if any(self.info.metadata.get(key) != value for key, value in build_identity.items()):
            if self.data_path.exists():
                self.data_path.rmtree()
            self.info.set_splits(tfds.core.SplitDict([]))
            self.info.metadata.update(build_identity | {_RELEASE_KEY: self.source.release})
        super().download_and_prepare(
            download_dir=download_dir, download_config=download_config, **kwargs
        )

    @tf.autograph.experimental.do_not_convert  # TFDS decodes these features without control flow
    def read_sentences(self, split: str) -> list[Sentence]:
        """Returns the sentences of `split`, or `[]` if the treebank has no such split."""
        if split not in self.info.splits:
            return []
        records = self.as_dataset(split=split).as_numpy_iterator()
        return [decode_record(record, self.source.directory) for record in records]

    def _info(self) -> tfds.core.DatasetInfo:
        return tfds.core.DatasetInfo(
            builder=self,
            description="A UD treebank. Its README names its authors and its licence.",
            homepage="https://universaldependencies.org",
            features=build_features(),
            metadata=tfds.core.MetadataDict(),
            disable_shuffling=True,
        )

    def _split_generators(self, dl_manager: tfds.download.DownloadManager) -> dict[str, Any]:
        return {split: self._generate_examples(paths) for split, paths in self.source.files.items()}

    def _generate_examples(self, paths: list[Path]) -> Iterator[tuple[int, dict[str, Any]]]:
        sentences = (sentence for path in paths for sentence in read_conllu(path))
        return enumerate(map(encode_record, sentences))


def load_treebank(
    name: str, release: str | None, ud_dir: Path | None
) -> tuple[TreebankSource, list[Sentence], list[Sentence]]:
    """Builds a treebank's records unless they are current, and reads them.

    Args:
        name: The treebank's code or repository.
        release: The UD release to download, or `None` for the default.
        ud_dir: An unpacked UD release to read instead of downloading.

    Returns:
        The treebank's files, its training sentences and its dev sentences.

    Raises:
        TfparserError: If the treebank is unknown or malformed, or cannot be downloaded.
    """
    data_dir = Path(tfds.core.constants.get_default_data_dir())
    data_dir.mkdir(parents=True, exist_ok=True)
    _logger.info("Reading the treebank %s.", name)
    tfds.disable_progress_bar()
    # Another training run could rebuild the same treebank from another release meanwhile.
    lock = FileLock(data_dir / "ud_treebanks.lock")
    with lock, convert_tensorflow_write_errors(data_dir), redirect_stdout(io.StringIO()):
        builder = UdTreebanks(config=name, release=release, data_dir=data_dir)
        builder.download_and_prepare(
            download_config=tfds.download.DownloadConfig(manual_dir=ud_dir)
        )
        return builder.source, builder.read_sentences("train"), builder.read_sentences("dev")
