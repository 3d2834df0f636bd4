"""Downloads a backbone into the Hugging Face cache."""

import os
import time
from collections.abc import Sequence
from pathlib import Path

from tfparser.errors import ModelError
from tfparser.utils.logging import get_logger

_RETRY_DELAYS = (1, 4, 16)  # seconds


def download_snapshot(repository: str, revision: str | None, filenames: Sequence[str]) -> Path:
    """Downloads files of one commit. Sends no request if all of them are in the cache.

    Args:
        repository: The model's name on the hub, `OWNER/MODEL`.
        revision: A branch, tag or commit, or None for the default branch.
        filenames: The files to download.

    Returns:
        The directory that contains the files. Its name is the commit hash.

    Raises:
        ModelError: If the download fails after all retries.
    """
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub import constants, try_to_load_from_cache

    cached_paths = [
        try_to_load_from_cache(repository, filename, revision=revision) for filename in filenames
    ]
    if all(isinstance(path, str) for path in cached_paths):
        return Path(str(cached_paths[0])).parent

    get_logger(__name__).info("Downloading %s into %s.", repository, constants.HF_HUB_CACHE)
    try:
        for filename in filenames:
            directory = _download_file(repository, filename, revision).parent
            revision = directory.name  # the branch may move between two downloads
    except Exception as error:  # the HTTP client's exceptions have no public base class in the hub
        raise ModelError(
            f"Could not download {filename} of the backbone {repository}. "
            f"{_describe_root_cause(error)}.\n"
            "A local directory with the backbone's files works without a connection."
        ) from error
    return directory


def _download_file(repository: str, filename: str, revision: str | None) -> Path:
    """Calls `hf_hub_download`, which retries everything except a 5xx response to its GET."""
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import HfHubHTTPError

    delays = list(_RETRY_DELAYS)
    while True:
        try:
            return Path(hf_hub_download(repository, filename, revision=revision))
        except HfHubHTTPError as error:
            if not (error.response.is_server_error and delays):
                raise
            time.sleep(delays.pop(0))


def _describe_root_cause(error: BaseException) -> str:
    """Returns the first line of the innermost cause. The hub wraps it in a generic message."""
    while error.__cause__:
        error = error.__cause__
    first_line = str(error).strip().partition("\n")[0].rstrip(".")
    return f"{type(error).__name__}: {first_line}"
