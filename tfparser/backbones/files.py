"""Locates a backbone's files, and computes the checksum that a model stores for them."""

import hashlib
import re
from pathlib import Path

from tfparser.backbones.hub import download_snapshot
from tfparser.errors import ModelError, Parameter, ParameterError
from tfparser.utils.disk_cache import load_cached_file

SETTINGS, TOKENIZER, WEIGHTS = FILENAMES = ("config.json", "tokenizer.json", "model.safetensors")

_HUB_NAME = re.compile(r"(?P<repository>\w[\w.-]*/\w[\w.-]*)(?:@(?P<revision>\w[\w./-]*))?")
_DIGEST_SIZE = hashlib.sha256().digest_size


def resolve_backbone(name: str) -> tuple[str, Path]:
    """Locates a backbone's files, and downloads them if necessary.

    Args:
        name: A directory, or `OWNER/MODEL` on the hub with an optional `@REVISION`.

    Returns:
        The pinned name (an absolute path or `OWNER/MODEL@COMMIT`), and the files' directory.

    Raises:
        ParameterError: If `name` is neither a directory nor a hub name.
        ModelError: If a file is missing, or the download fails.
    """
    directory = Path(name).expanduser()
    if directory.is_dir():
        if missing := [filename for filename in FILENAMES if not (directory / filename).is_file()]:
            raise ModelError(
                f"{directory} has no {missing[0]}. A backbone needs {', '.join(FILENAMES)}."
            )
        return str(directory.resolve()), directory.resolve()
    if match := _HUB_NAME.fullmatch(name):
        directory = download_snapshot(match["repository"], match["revision"], FILENAMES)
        return f"{match['repository']}@{directory.name}", directory.absolute()
    raise ParameterError(
        t"{Parameter('backbone')} must be a directory or a hub name of the form OWNER/MODEL. "
        t"Received: backbone={name!r}."
    )


def compute_checksum(directory: Path) -> str:
    """Hashes a backbone's tokenizer and weights. The result is cached until either file changes.

    Args:
        directory: The directory that contains the backbone's files.

    Returns:
        A SHA-256 digest in hexadecimal.
    """
    paths = [(directory / filename).resolve() for filename in (TOKENIZER, WEIGHTS)]
    file_versions = [(path, path.stat().st_size, path.stat().st_ctime_ns) for path in paths]

    def write_entry(entry_path: Path) -> None:
        checksum = hashlib.sha256()
        for path in paths:
            with path.open("rb") as stream:
                checksum.update(hashlib.file_digest(stream, "sha256").digest())
        entry_path.write_bytes(_build_cache_entry(checksum.digest()))

    cache_key = hashlib.sha256(ascii(file_versions).encode()).hexdigest()
    return load_cached_file(
        Path("checksums", f"{cache_key}.sha256"), write_entry, _read_cache_entry
    ).hex()


def _build_cache_entry(digest: bytes) -> bytes:
    """Appends the hash of `digest`, so that a truncated or corrupt entry is detected."""
    return digest + hashlib.sha256(digest).digest()


def _read_cache_entry(path: Path) -> bytes:
    entry = path.read_bytes()
    digest = entry[:_DIGEST_SIZE]
    if entry != _build_cache_entry(digest):
        raise ValueError(f"The checksum cache entry {path} is corrupt.")
    return digest
