from tfparser.preprocessing.batches import (
    Batch,
    Encoding,
    Subwords,
    batch_by_length,
    from_named_outputs,
    to_named_outputs,
)


def test_batch_round_trips_through_stored_input_names():
    source = Batch(1, {"form": 6}, 7)
    batch = Batch(1, {"form": 2}, 3, source, Subwords(4, 5))
    expected = {"lengths": 1, "form": 2, "spellings": 3, "pieces": 4, "piece_counts": 5}
    expected |= {"source_form": 6, "source_spellings": 7}
    assert batch.to_inputs() == expected
    assert Batch.from_inputs(expected) == batch


def test_encoding_round_trips_through_stored_output_names():
    encoding = Encoding(*range(6))
    names = ["vectors", "tagger_states", "roles", "moves", "source_moves", "labels"]
    expected = dict(zip(names, range(6), strict=True))
    assert to_named_outputs(encoding) == expected
    assert from_named_outputs(Encoding, expected) == encoding


def test_batch_by_length_counts_padding_and_isolates_long_item():
    batches = batch_by_length(["abc", "a", "abcdefgh", "ab", "b"], 6, len)
    assert list(batches) == [["a", "b", "ab"], ["abc"], ["abcdefgh"]]
