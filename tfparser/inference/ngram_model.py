"""Loads the byte n-gram model of `py3langid`, which identifies languages."""

from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tfparser.utils.disk_cache import load_cached_file

# In the order in which `py3langid.modelio.load_model` returns them.
_ARRAY_NAMES = ("likelihoods", "priors", "labels", "transitions", "rows", "features")


@cache
def load_ngram_model() -> Any:
    """Returns a private instance, since `py3langid.set_languages` modifies the global one.

    Decompressing the model takes half a second, so its arrays are stored in the user's cache
    directory and memory-mapped.
    """
    from py3langid import __version__, langid, modelio

    decompress_arrays = cache(lambda: modelio.load_model(langid.MODEL_DIR / langid.MODEL_FILE))

    def load_array(index: int, name: str) -> NDArray:
        def write_array(path: Path) -> None:
            with path.open("wb") as file:
                np.save(file, decompress_arrays()[index])

        cache_path = Path(f"py3langid-{__version__}", f"{name}.npy")
        return load_cached_file(cache_path, write_array, partial(np.load, mmap_mode="r"))

    likelihoods, priors, labels, transitions, rows, features = (
        np.asarray(load_array(index, name)) for index, name in enumerate(_ARRAY_NAMES)
    )
    # Indexing a `memoryview` returns a Python integer, and is faster than indexing an array.
    return langid.LanguageIdentifier(
        likelihoods, priors, labels.tolist(), transitions.data, features.data, tk_row=rows.data
    )
