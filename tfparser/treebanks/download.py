"""Downloads the CoNLL-U files and the README of a treebank's tagged release."""

import http.client
import os
import re
import shutil
import tempfile
import urllib.error
import urllib.request
import zipfile
import zlib
from pathlib import Path

from tfparser.errors import Parameter, ParameterError, TfparserError
from tfparser.utils.atomic import create_directory_atomically
from tfparser.utils.logging import get_logger

TIMEOUT_SECONDS = 8

_DEFAULT_BASE_URL = "https://github.com/UniversalDependencies"
_OFFLINE_HINT = t"To work offline, set {Parameter('ud_dir')} or $UD_DIR to an unpacked UD release."
# Only the file name is captured, so that an archive cannot write outside the cache.
_EXTRACTED_MEMBER_PATTERN = re.compile(r"[^/]+/([\w.-]+\.conllu|README\.md|README\.txt)")

_logger = get_logger(__name__)


def download_treebank(repository: str, release: str, cache_directory: Path) -> Path:
    """Downloads a release of a treebank from GitHub or `$UD_MIRROR`, unless it is cached.

    Args:
        repository: The treebank's repository, such as `"UD_English-EWT"`.
        release: The UD release, such as `"2.16"`.
        cache_directory: The directory that holds all downloads.

    Returns:
        The directory that holds the treebank's files.

    Raises:
        ParameterError: If `release` is malformed, or the repository has no such release.
        TfparserError: If the download fails.
    """
    if not re.fullmatch(r"[0-9]+\.[0-9]+", release):
        raise ParameterError(
            t"{Parameter('release')} must be a version such as 2.16. Received: {release=}."
        )
    directory = cache_directory / f"ud-treebanks-v{release}" / repository
    if directory.is_dir():
        return directory

    base_url = os.environ.get("UD_MIRROR", _DEFAULT_BASE_URL)
    url = f"{base_url}/{repository}/archive/refs/tags/r{release}.zip"
    _logger.info("Downloading %s %s into %s.", repository, release, directory)
    try:
        with tempfile.TemporaryFile() as archive_file:
            with urllib.request.urlopen(url, timeout=TIMEOUT_SECONDS) as response:
                shutil.copyfileobj(response, archive_file)
            with (
                zipfile.ZipFile(archive_file) as archive,
                create_directory_atomically(directory) as temporary_directory,
            ):
                _extract_treebank_files(archive, temporary_directory)
    except (OSError, http.client.HTTPException, zipfile.BadZipFile, zlib.error) as error:
        if isinstance(error, urllib.error.HTTPError) and error.code == 404:
            raise ParameterError(
                t"{repository} has no release {release}. "
                t"Set a different {Parameter('release')}.\n{_OFFLINE_HINT}"
            ) from None
        reason = getattr(error, "reason", error)
        raise TfparserError(t"Could not download {url}: {reason}.\n{_OFFLINE_HINT}") from None
    return directory


def _extract_treebank_files(archive: zipfile.ZipFile, directory: Path) -> None:
    for member in archive.namelist():
        if match := _EXTRACTED_MEMBER_PATTERN.fullmatch(member):
            with archive.open(member) as source, (directory / match[1]).open("wb") as target:
                shutil.copyfileobj(source, target)
