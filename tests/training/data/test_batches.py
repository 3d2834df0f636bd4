import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.helpers import format_block, parse_sentences
from tfparser.training.data.batches import BatchStream, Mixture
from tfparser.training.data.corpora import PSEUDO_LABELED

pytestmark = pytest.mark.slow


class IndexStream(BatchStream):
    def __init__(self, lengths, batch_size):
        super().__init__(len(lengths), sum(lengths), batch_size, seed=1)
        self.lengths = np.array(lengths)

    def build_dataset(self, start_index, stride=1):
        return (rows.tolist() for rows in self._iterate_batches(start_index, stride))

    def _sample_epoch(self, epoch, rng):
        return self._bucket_examples(self.lengths, rng)


@given(st.lists(st.integers(1, 300), min_size=1, max_size=60), st.integers(1, 400))
def test_batch_stream_yields_each_example_once_per_epoch_from_any_start(lengths, batch_size):
    stream = IndexStream(lengths, batch_size)
    batch_count = stream.batch_count
    batches = list(itertools.islice(stream.build_dataset(0), 2 * batch_count))
    assert all(batches)
    assert sorted(itertools.chain(*batches[:batch_count])) == list(range(len(lengths)))
    assert (
        list(itertools.islice(stream.build_dataset(batch_count), batch_count))
        == batches[batch_count:]
    )
    for worker in (0, 1):
        assert (
            list(itertools.islice(stream.build_dataset(worker, 2), batch_count))
            == batches[worker::2]
        )


def test_batch_stream_pads_less_than_15_percent():
    stream = IndexStream(np.random.default_rng(0).integers(2, 60, 2000).tolist(), 500)
    batches = itertools.islice(stream.build_dataset(0), stream.batch_count)
    padded_size = sum(len(rows) * stream.lengths[rows].max() for rows in batches)
    assert padded_size < 1.15 * stream.lengths.sum()


def test_mixture_repeats_small_treebank_and_slices_large_one():
    single_sentence = parse_sentences(format_block("a b"))
    mixture = Mixture({"small": single_sentence * 10, "large": single_sentence * 1000})
    epochs = [mixture.select_sentences(epoch) for epoch in range(2)]
    assert {(len(small), len(large)) for small, large in epochs} == {(92, 918)}
    assert np.concatenate([large for _, large in epochs])[:1000].tolist() == list(range(1000))
    assert len(Mixture({"only": single_sentence * 7}, min_words=100).select_sentences(0)[0]) == 50
    assert Mixture({"only": single_sentence * 7}).select_sentences(3)[0].tolist() == list(range(7))
    assert Mixture({"only": single_sentence * 7}, max_words=6).select_sentences(2)[0].tolist() == [
        6,
        0,
        1,
    ]
    assert Mixture(
        {"a": single_sentence * 100, "b": single_sentence * 100}, weights=[3, 1]
    ).counts == [150, 50]


def test_mixture_excludes_pseudo_labels_in_gold_phase():
    single_sentence = parse_sentences(format_block("a/0/root"))
    mixture = Mixture(
        {"gold": single_sentence * 10, PSEUDO_LABELED: single_sentence * 90}, first_gold_epoch=2
    )
    assert [list(map(len, mixture.select_sentences(epoch))) for epoch in (1, 2)] == [
        [25, 75],
        [100, 0],
    ]
