"""Locates the files of a treebank, in an unpacked UD release or by downloading them."""

import hashlib
import os
import re
from dataclasses import dataclass
from pathlib import Path

from tfparser.errors import Parameter, ParameterError
from tfparser.treebanks.catalogue import find_treebank, get_repository, list_aliases, parse_release
from tfparser.treebanks.download import download_treebank

DEFAULT_RELEASE = "2.16"
SPLITS = ("train", "dev", "test")

_REPOSITORY_PATTERN = re.compile(r"UD_\w+(-\w+)?")


@dataclass(frozen=True)
class TreebankSource:
    """The files of one treebank.

    Attributes:
        directory: The directory that holds the files.
        files: The paths for each split. A large treebank has several training files.
    """

    directory: Path
    files: dict[str, list[Path]]

    @property
    def release(self) -> str | None:
        """The UD release, if the name of the parent directory contains it."""
        return _get_directory_release(self.directory.parent)

    def read_metadata(self, key: str) -> str | None:
        """Returns the value of `key` in the metadata block that ends the README, or `None`."""
        readmes = (path.read_text("utf-8", "replace") for path in self.directory.glob("README.*"))
        values = re.findall(rf"(?m)^{key}: *(\S.*)", "".join(readmes))
        return values[-1].strip() if values else None

    def read_contributors(self) -> list[str]:
        """Returns the contributors that the README lists, without duplicates."""
        names = map(str.strip, (self.read_metadata("Contributors") or "").split(";"))
        return list(dict.fromkeys(filter(None, names)))

    def compute_fingerprint(self) -> str:
        """Returns a SHA-256 digest of the names and contents of `files`."""
        digest = hashlib.sha256()
        for paths in self.files.values():
            for path in paths:
                with path.open("rb") as file:
                    digest.update(path.name.encode() + hashlib.file_digest(file, "sha256").digest())
        return digest.hexdigest()


def resolve_ud_directory(ud_dir: str | os.PathLike[str] | None) -> Path | None:
    """Returns the absolute path of `ud_dir`, or else of `$UD_DIR`, or `None` if neither is set.

    Raises:
        ParameterError: If the directory is not an unpacked UD release.
    """
    if not (ud_dir := ud_dir or os.environ.get("UD_DIR")):
        return None
    directory = Path(ud_dir).expanduser().resolve()
    if not any(directory.glob("*/*-ud-*.conllu")):
        raise ParameterError(
            t"{ud_dir} is not an unpacked UD release. {Parameter('ud_dir')} or $UD_DIR must name "
            t"the directory that contains the treebank directories, such as UD_English-EWT."
        )
    return directory


def validate_treebank_name(name: str, release: str | None, ud_dir: Path | None) -> None:
    """Raises the `ParameterError` that `find_source` would for `name`, but downloads nothing."""
    if ud_dir:
        find_source(name, release, ud_dir, cache_directory=ud_dir)
    else:
        _resolve_repository(name, DEFAULT_RELEASE)


def find_source(
    name: str, release: str | None, ud_dir: Path | None, cache_directory: Path
) -> TreebankSource:
    """Locates a treebank in `ud_dir`, or downloads it if `ud_dir` is `None`.

    Args:
        name: A treebank's code, such as `"en_ewt"`, or its repository, such as `"UD_English-EWT"`.
        release: The UD release. Defaults to that of `ud_dir`, or else to `DEFAULT_RELEASE`, or to
            the treebank's first release if that is later.
        ud_dir: An unpacked UD release.
        cache_directory: The directory for downloads.

    Returns:
        The treebank's files.

    Raises:
        ParameterError: If the treebank is unknown or missing, or `ud_dir` holds another release.
        TfparserError: If the download fails.
    """
    if ud_dir is None:
        treebank = find_treebank(name)
        first_release = treebank.first_release if treebank else ""
        release = release or max(DEFAULT_RELEASE, first_release, key=parse_release)
        directory = download_treebank(_resolve_repository(name, release), release, cache_directory)
    else:
        directory = _find_local_directory(name, release, ud_dir)
    if not (files := _list_split_files(directory)):
        raise ParameterError(f"The treebank {name} is not in {directory.parent}.")
    return TreebankSource(directory, files)


def _find_local_directory(name: str, release: str | None, ud_dir: Path) -> Path:
    """Finds a treebank by the names of its files, and otherwise by its repository."""
    directory_release = _get_directory_release(ud_dir)
    if release and directory_release not in (None, release):
        raise ParameterError(
            t"{Parameter('release')} is {release}, but {ud_dir} holds release {directory_release}. "
            t"Omit {Parameter('release')}, or unset {Parameter('ud_dir')} and $UD_DIR "
            t"to download that release."
        )
    codes = {name, *(alias.name for alias in list_aliases(name))}
    prefixes = tuple(f"{code}-ud-" for code in codes)
    matches = [path.parent for path in ud_dir.glob("*/*.conllu") if path.name.startswith(prefixes)]
    if matches:
        return min(matches)
    return ud_dir / _resolve_repository(name, directory_release or DEFAULT_RELEASE)


def _resolve_repository(name: str, release: str) -> str:
    return name if _REPOSITORY_PATTERN.fullmatch(name) else get_repository(name, release)


def _list_split_files(directory: Path) -> dict[str, list[Path]]:
    files = {}
    for split in SPLITS:
        if paths := sorted(directory.glob(f"*-ud-{split}*.conllu")):
            # A complete file takes precedence over its parts, and over "…-train (1).conllu".
            complete_paths = [path for path in paths if path.stem.endswith(f"-ud-{split}")]
            files[split] = complete_paths or paths
    return files


def _get_directory_release(directory: Path) -> str | None:
    match = re.fullmatch(r"ud-treebanks-v([0-9]+\.[0-9]+)", directory.name)
    return match[1] if match else None
