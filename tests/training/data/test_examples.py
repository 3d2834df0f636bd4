import numpy as np
import pytest

from tests.helpers import TRAIN, create_tiny_config, format_block, format_row, parse_sentences
from tfparser import read_conllu
from tfparser.preprocessing.featurizer import Featurizer
from tfparser.segmentation.characters import Characters
from tfparser.segmentation.features import SegmenterFeaturizer
from tfparser.training.data.cleaning import clean_sentences
from tfparser.training.data.parser_examples import ParserExamples
from tfparser.training.data.segmenter_examples import SegmenterExamples

pytestmark = pytest.mark.slow


def get_first_batch(examples):
    return next(examples.build_dataset(0).as_numpy_iterator())


def test_parser_examples_have_same_ids_as_inference():
    sentence = next(read_conllu(TRAIN))
    config = create_tiny_config(augmentation=0, min_count=1)
    featurizer = Featurizer.fit({"en": [sentence]}, config)
    example = get_first_batch(ParserExamples({"en": [sentence]}, featurizer, config))
    expected = featurizer.vectorize([sentence])
    assert example.batch.ids["form"].tolist() == expected.ids["form"].tolist()
    character_ids = [
        batch.character_table[batch.ids["characters"]].tolist()
        for batch in (example.batch, expected)
    ]
    assert character_ids[0] == character_ids[1]
    assert example.targets["head_selector"][0, 1:].tolist() == [
        word.head for word in sentence.words
    ]
    assert example.targets["moves"].shape == (1, 2 * len(sentence))


def test_segmenter_examples_mark_token_sentence_and_word_boundaries():
    (sentence,) = parse_sentences("# text = I can't.\n" + format_block("I 2-3:can't ca n't ."))
    treebanks, config = {"en": [sentence]}, create_tiny_config()
    featurizer = SegmenterFeaturizer.fit(treebanks, config)
    example = get_first_batch(SegmenterExamples(treebanks, featurizer, config, 1))
    boundary_indices = [
        np.flatnonzero(targets == 1).tolist() for targets in example.targets["answers"][0].T
    ]
    assert boundary_indices == [[0, 5, 6], [6], [5], [2]]


def test_parser_examples_have_treebank_ids_and_ignore_missing_columns():
    treebanks = {
        "full": parse_sentences(
            format_row(1, "a", 0, "root", upos="X", feats="A=B") + format_row(2, "b", 1, upos="X")
        ),
        "bare": clean_sentences(parse_sentences(format_block("c/0/root/X d/1/dep/X"))),
    }
    config = create_tiny_config(augmentation=0)
    featurizer = Featurizer.fit(treebanks, config)
    example = get_first_batch(ParserExamples(treebanks, featurizer, config))
    target_masks = dict(
        zip(
            example.batch.ids["treebank"][:, 1],
            (example.targets["feats"][:, 1:] >= 0).tolist(),
            strict=True,
        )
    )
    full, bare = featurizer.inputs["treebank"].get_ids(treebanks)
    assert target_masks == {full: [True, True], bare: [False, False]}


def test_skipping_segmenter_reads_capitals_last_letters_and_splittable_words():
    treebank = parse_sentences(format_block("The farmer 3-4:cannot can not leave .") * 2)
    featurizer = SegmenterFeaturizer.fit({"en": treebank}, create_tiny_config(segmenter_skips=True))
    characters = Characters.from_text("The farmer cannot swim.")
    read_indices, _ = featurizer.read_columns(characters)
    assert (
        "".join(characters.text[start] for start in characters.starts[read_indices])
        == "Tercannotswim."
    )
