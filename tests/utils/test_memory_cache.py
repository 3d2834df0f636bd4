import pytest

from tfparser.utils.memory_cache import BulkCache, Cache


@pytest.fixture(params=[Cache, BulkCache])
def recording_cache(request):
    """Returns a cache, and the list of the forms that it has computed."""
    computed_forms = []

    def encode_form(form):
        computed_forms.append(form)
        return form.encode()

    compute = encode_form if request.param is Cache else lambda forms: list(map(encode_form, forms))
    return request.param(compute), computed_forms


def test_cache_stores_short_keys_only(recording_cache):
    (cache, computed_forms), long_form = recording_cache, "b" * 1000
    for _ in range(2):
        assert cache.get_many(["a", long_form]) == [b"a", long_form.encode()]
    assert computed_forms == ["a", long_form, long_form]


def test_cache_evicts_entries_when_full(recording_cache, monkeypatch):
    monkeypatch.setattr("tfparser.utils.memory_cache._MAX_CACHE_SIZE", 3)
    cache, computed_forms = recording_cache
    assert b"".join(cache.get_many("abcde") + cache.get_many("ea")) == b"abcdeea"
    assert "".join(computed_forms) == "abcdea"
