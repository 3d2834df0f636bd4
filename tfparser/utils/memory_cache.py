"""Bounded caches for per-word computations."""

from collections.abc import Callable, Iterable, Sized
from itertools import compress, count, repeat
from operator import not_

_MAX_CACHE_SIZE, _MAX_KEY_LENGTH = 2**16, 200


class Cache[Key: str | tuple[str, ...], Value](dict[Key, Value]):
    """Caches the results of `compute`. Unlike with `lru_cache`, only a miss checks key length."""

    def __init__(self, compute: Callable[[Key], Value]) -> None:
        self._compute = compute

    def __missing__(self, key: Key) -> Value:
        value = self._compute(key)
        _store_entry(self, key, value, len("".join(key)))
        return value

    def get_many(self, keys: Iterable[Key]) -> list[Value]:
        """Returns the value of each of `keys`."""
        return list(map(self.__getitem__, keys))


class BulkCache:
    """Caches the results of `compute`, which takes all missing forms in one call."""

    def __init__(self, compute: Callable[[list[str]], list[bytes]]) -> None:
        self._compute, self._cache = compute, dict[str, bytes]()

    def get_many(self, forms: Iterable[str]) -> list[bytes]:
        """Returns the value of each of `forms`."""
        values = list(map(self._cache.get, forms := list(forms), repeat(b"")))
        if indices := find_empty_indices(values):
            missing_forms = [forms[index] for index in indices]
            for index, form, value in zip(
                indices, missing_forms, self._compute(missing_forms), strict=True
            ):
                _store_entry(self._cache, form, value, len(form))
                values[index] = value
        return values


def find_empty_indices(values: Iterable[Sized]) -> list[int]:
    """Returns the indices of the empty items of `values`."""
    return list(compress(count(), map(not_, values)))


def _store_entry[Key, Value](
    cache: dict[Key, Value], key: Key, value: Value, key_length: int
) -> None:
    if len(cache) >= _MAX_CACHE_SIZE:
        cache.clear()
    if key_length < _MAX_KEY_LENGTH:
        cache[key] = value
