"""Reads and writes the directory that holds a model.

Its manifest, `config.json`, holds the format version, the config, the provenance and a checksum
of every file that parsing needs.
"""

import hashlib
import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from tfparser.backbones.files import TOKENIZER
from tfparser.config.keys import Config
from tfparser.errors import (
    ModelError,
    Parameter,
    ParameterError,
    TfparserError,
    create_unknown_name_error,
)
from tfparser.preprocessing.constraints import Constraints
from tfparser.preprocessing.decoder_tables import CONSTRAINTS_KEY, LEMMAS_KEY
from tfparser.preprocessing.featurizer import TABLES_KEY, Featurizer
from tfparser.preprocessing.lemma_tables import LemmaTable
from tfparser.preprocessing.vocabulary import OTHER_TREEBANK
from tfparser.segmentation.conventions import Conventions
from tfparser.segmentation.features import SegmenterFeaturizer
from tfparser.storage.migrations import migrate_vocabularies, migrate_weights
from tfparser.storage.model_card import append_user_notes, render_model_card
from tfparser.storage.provenance import Provenance
from tfparser.storage.table_archive import ArchivedTables, encode_json, write_table_archive
from tfparser.storage.weights import Weights
from tfparser.text.lexicon import Lexicon
from tfparser.utils.atomic import create_directory_atomically

FORMAT_VERSION = 3

# The names of the networks. Each is a key of `vocabularies.json`, and has the file `NAME.npz`.
PARSER, SEGMENTER = "parser", "segmenter"

MANIFEST_FILE = "config.json"
VOCABULARIES_FILE = "vocabularies.json"
TABLES_FILE = "tables.zip"
GRAPHS_FILE = "graphs.npz"
LEXICON_FILE = "lexicon.tsv.gz"
SENTENCE_HASHES_FILE = "sentence_hashes.txt"
HISTORY_FILE = "history.jsonl"
CARD_FILE = "README.md"
_OPTIONAL_FILES = (TABLES_FILE, LEXICON_FILE, GRAPHS_FILE, f"{SEGMENTER}.npz")

# Stored keys. Changing one requires a new model format.
PROVENANCE_KEY = "provenance"
_LIBRARY_KEY, _LIBRARY_NAME = "library", "tfparser"
_FORMAT_VERSION_KEY = "format_version"
_CONFIG_KEY = "config"
_CHECKSUMS_KEY = "checksums"
_CONVENTIONS_KEY = "conventions"

type _Manifest = dict[str, Any]


@dataclass(frozen=True)
class ModelDirectory:
    """A stored model, without its weights, which `load_weights` reads on request.

    Attributes:
        path: The directory. It need not exist before `create`.
        config: The hyperparameters.
        featurizer: The parser's vocabularies and tables.
        segmenter_featurizer: The segmenter's, or None if the model cannot read raw text.
        provenance: The training data and the scores.
        format_version: The format of the files. The attributes are always in the current one.
    """

    path: Path
    config: Config
    featurizer: Featurizer
    segmenter_featurizer: SegmenterFeaturizer | None
    provenance: Provenance
    format_version: int = FORMAT_VERSION

    @classmethod
    def open(cls, path: Path) -> Self:
        """Reads the model in the directory `path`, and verifies its checksums.

        Raises:
            ModelError: If the model is missing, damaged, of another library or of a newer format.
        """
        if not path.exists():
            raise ModelError(f"There is no model at {path}. `tfparser train` creates one.")
        if (manifest := _read_manifest(path)) is None:
            raise ModelError(f"{path} is not a tfparser model: it has no valid {MANIFEST_FILE}.")
        try:
            return cls._from_manifest(path, manifest)
        except AttributeError, KeyError, TypeError:
            raise ModelError(f"{path / MANIFEST_FILE} is damaged. Copy the model again.") from None

    @classmethod
    def _from_manifest(cls, path: Path, manifest: _Manifest) -> Self:
        format_version, checksums = manifest[_FORMAT_VERSION_KEY], manifest[_CHECKSUMS_KEY]
        if format_version > FORMAT_VERSION:
            raise ModelError(
                f"{path} has model format {format_version}, and this tfparser reads "
                f"up to {FORMAT_VERSION}. Upgrade tfparser."
            )
        for name, checksum in checksums.items():
            if not (path / name).is_file() or _compute_checksum(path / name) != checksum:
                raise ModelError(f"{path / name} is missing or damaged. Copy the model again.")
        featurizer, segmenter_featurizer = _read_featurizers(path, manifest)
        sentence_hashes = frozenset((path / SENTENCE_HASHES_FILE).read_text().split())
        return cls(
            path,
            Config().replace_values(manifest[_CONFIG_KEY]),
            featurizer,
            segmenter_featurizer,
            Provenance.from_json(manifest[PROVENANCE_KEY], sentence_hashes),
            format_version,
        )

    @property
    def networks(self) -> list[str]:
        """The names of the model's networks."""
        return [PARSER, SEGMENTER] if self.segmenter_featurizer else [PARSER]

    def load_weights(self, name: str) -> Weights:
        """Reads the weights of the network `name`, under the current Keras paths."""
        return migrate_weights(Weights.load(self.path / f"{name}.npz"), self.format_version)

    def replace_path(self, path: Path) -> Self:
        """Returns a copy that describes the model after it has been written to `path`."""
        return replace(self, path=path, format_version=FORMAT_VERSION)

    def select_treebank(self, treebank: str | None) -> Self:
        """Returns a copy that follows the conventions of `treebank`, or `self` if that is None.

        Raises:
            ParameterError: If the model was not trained on `treebank`.
        """
        if treebank is None:
            return self
        valid_names = [*self.featurizer.treebanks, OTHER_TREEBANK]
        if treebank not in valid_names:
            hint = f"This model has: {', '.join(valid_names)}."
            raise create_unknown_name_error("treebank", treebank, valid_names, hint)
        segmenter = self.segmenter_featurizer
        return replace(
            self,
            featurizer=replace(self.featurizer, treebank=treebank),
            segmenter_featurizer=segmenter and replace(segmenter, treebank=treebank),
        )

    def select_language(self, language: str | None) -> Self:
        """Returns a multilingual model set to `language`, or `self` if it has no such language."""
        if language not in self.featurizer.languages:
            return self
        model = self.select_treebank(self.featurizer.languages[language])
        return replace(model, provenance=replace(self.provenance, languages=[language]))

    def compute_fingerprint(self) -> str:
        """Returns the checksum of the manifest, which covers the other files by their checksums."""
        return _compute_checksum(self.path / MANIFEST_FILE)

    @contextmanager
    def create(self, overwrite: bool = False) -> Iterator[Path]:
        """Writes the model to `path` atomically.

        Args:
            overwrite: Whether to replace an existing model. The user's files in its directory and
                notes in its README are preserved.

        Yields:
            A temporary directory, into which the caller writes the weights. On exit, the other
            files are added and it is renamed to `path`.

        Raises:
            ParameterError: If `validate_destination` rejects `path`.
        """
        with create_directory_atomically(self.path, overwrite) as temporary_path:
            yield temporary_path
            self._write_featurizers(temporary_path)
            hash_lines = (f"{digest}\n" for digest in sorted(self.provenance.sentence_hashes))
            (temporary_path / SENTENCE_HASHES_FILE).write_bytes("".join(hash_lines).encode())
            self._write_manifest(temporary_path)
            card = self._render_card()
            validate_destination(self.path, overwrite)  # it may have changed during training
            if existing_manifest := _read_manifest(self.path):
                _copy_user_files(self.path, existing_manifest, temporary_path)
                card = _preserve_user_notes(self.path, card)
            (temporary_path / CARD_FILE).write_bytes(card.encode(errors="surrogateescape"))

    def _render_card(self) -> str:
        return render_model_card(self.config, list(self.featurizer.tags), self.provenance)

    def _write_manifest(self, directory: Path) -> None:
        paths = sorted(path for path in directory.iterdir() if path.name != HISTORY_FILE)
        manifest = {
            _LIBRARY_KEY: _LIBRARY_NAME,
            _FORMAT_VERSION_KEY: FORMAT_VERSION,
            _CONFIG_KEY: self.config.to_json(),
            PROVENANCE_KEY: self.provenance.to_json(),
            _CHECKSUMS_KEY: {path.name: _compute_checksum(path) for path in paths},
        }
        (directory / MANIFEST_FILE).write_bytes(encode_json(manifest, indent=2))

    def _write_featurizers(self, directory: Path) -> None:
        """Writes the tables of each treebank to the archive, and the rest to the vocabularies."""
        parser = self.featurizer.to_json()
        segmenter = self.segmenter_featurizer.to_json() if self.segmenter_featurizer else None
        # The JSON object that contains each archived key.
        containers = dict.fromkeys((LEMMAS_KEY, CONSTRAINTS_KEY), parser[TABLES_KEY])
        if segmenter:
            containers[_CONVENTIONS_KEY] = segmenter
        tables = {key: container[key] for key, container in containers.items()}
        write_table_archive(directory / TABLES_FILE, tables)
        for key, container in containers.items():
            container[key] = {}
        vocabularies = {PARSER: parser, SEGMENTER: segmenter}
        (directory / VOCABULARIES_FILE).write_bytes(encode_json(vocabularies))
        if lexicon := self.featurizer.tables.lexicon:
            (directory / LEXICON_FILE).write_bytes(lexicon.to_bytes())


def validate_destination(path: Path, overwrite: bool) -> None:
    """Checks that writing a model to `path` would destroy nothing unintentionally.

    Args:
        path: The output directory.
        overwrite: Whether an existing model may be replaced.

    Raises:
        ParameterError: If `path` holds something other than a model, holds a model and `overwrite`
            is false, or holds a user's file whose name the new model may need.
    """
    if not path.exists() or (path.is_dir() and not any(path.iterdir())):
        return
    if (manifest := _read_manifest(path)) is None:
        raise ParameterError(
            t"{path} exists and is not a tfparser model. Choose another {Parameter('out')}."
        )
    if not overwrite:
        raise ParameterError(
            t"{path} already holds a model. "
            t"Pass {Parameter('overwrite', True)}, or another {Parameter('out')}."
        )
    if collisions := sorted(_list_user_files(path, manifest).intersection(_OPTIONAL_FILES)):
        raise ParameterError(
            f"{path / collisions[0]} is not part of the existing model, and the new model may "
            "need its name. Rename it."
        )


def _read_featurizers(
    directory: Path, manifest: _Manifest
) -> tuple[Featurizer, SegmenterFeaturizer | None]:
    """Reads only files that `manifest` lists, since any other file is the user's."""
    model_files = manifest[_CHECKSUMS_KEY]
    stored = json.loads((directory / VOCABULARIES_FILE).read_bytes())
    migrate_vocabularies(stored, manifest)
    featurizer = Featurizer.from_json(stored[PARSER])
    segmenter = stored[SEGMENTER] and SegmenterFeaturizer.from_json(stored[SEGMENTER])
    if TABLES_FILE in model_files:
        archive = (directory / TABLES_FILE).read_bytes()
        featurizer = featurizer.replace_tables(
            lemmas=ArchivedTables(archive, LEMMAS_KEY, LemmaTable.from_json),
            constraints=ArchivedTables(archive, CONSTRAINTS_KEY, Constraints),
        )
        if segmenter:
            conventions = ArchivedTables(archive, _CONVENTIONS_KEY, Conventions.from_json)
            segmenter = replace(segmenter, conventions=conventions)
    if LEXICON_FILE in model_files:
        lexicon = Lexicon.from_bytes((directory / LEXICON_FILE).read_bytes())
        featurizer = featurizer.replace_tables(lexicon=lexicon)
    if featurizer.backbone and TOKENIZER in model_files:
        backbone = replace(featurizer.backbone, tokenizer_file=directory / TOKENIZER)
        featurizer = replace(featurizer, backbone=backbone)
        if segmenter and segmenter.backbone:
            segmenter = replace(segmenter, backbone=backbone)
    return featurizer, segmenter


def _list_user_files(directory: Path, manifest: _Manifest) -> set[str]:
    model_files = {MANIFEST_FILE, HISTORY_FILE, CARD_FILE, *manifest.get(_CHECKSUMS_KEY, ())}
    return {path.name for path in directory.iterdir()} - model_files


def _copy_user_files(directory: Path, manifest: _Manifest, destination: Path) -> None:
    user_files = _list_user_files(directory, manifest)

    def select_model_files(parent: str, names: list[str]) -> set[str]:
        return set(names) - user_files if Path(parent) == directory else set()

    shutil.copytree(
        directory, destination, symlinks=True, ignore=select_model_files, dirs_exist_ok=True
    )


def _preserve_user_notes(directory: Path, new_card: str) -> str:
    """Returns `new_card` with the user's edits to the card of the model in `directory`."""
    if not (directory / CARD_FILE).is_file():
        return new_card
    try:
        generated_card = ModelDirectory.open(directory)._render_card()
    except TfparserError:  # the model is damaged, so any line may be the user's
        generated_card = new_card
    edited_card = (directory / CARD_FILE).read_text("utf-8-sig", "surrogateescape")
    return append_user_notes(new_card, edited_card, generated_card)


def _read_manifest(directory: Path) -> _Manifest | None:
    """Returns the manifest, or None if it is missing, malformed or of another library."""
    try:
        manifest = json.loads((directory / MANIFEST_FILE).read_bytes())
    except FileNotFoundError, NotADirectoryError, ValueError:
        return None
    is_valid = isinstance(manifest, dict) and manifest.get(_LIBRARY_KEY) == _LIBRARY_NAME
    return manifest if is_valid else None


def _compute_checksum(path: Path) -> str:
    if path.suffix in (".json", ".txt"):  # a git checkout may change their line endings
        return hashlib.sha256(path.read_bytes().replace(b"\r\n", b"\n")).hexdigest()
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
