import pytest

import tfparser
from tests.helpers import TINY, TRAIN, format_conllu, get_real_data_path
from tfparser import read_conllu
from tfparser.config.keys import Config
from tfparser.evaluation.metrics import Comparison
from tfparser.inference.backends.keras_network import create_keras_backend
from tfparser.network.segmenter import SegmenterNetwork
from tfparser.preprocessing.batches import Boundaries
from tfparser.segmentation.segmenter import Segmenter
from tfparser.segmentation.spacing import generate_raw_text

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("treebank", ["en_ewt", "tr_imst"])
def test_segmenter_beats_default_rules_after_twenty_sentences(treebank, tmp_path):
    (path,) = get_real_data_path("ud-treebanks-v2.2").glob(f"*/{treebank}-ud-train.conllu")
    sample = list(read_conllu(path))[::60][:20]
    (tmp_path / "train.conllu").write_text(format_conllu(sample), "utf-8")
    settings = TINY | {"segmenter_dim": Config.segmenter_dim}
    parser = tfparser.load(tfparser.train(train="train.conllu", epochs=0, set=settings))

    # An untrained network predicts the boundaries of the default rules.
    featurizer = parser.segmenter.featurizer
    untrained = SegmenterNetwork(parser.config, featurizer)
    baseline = Segmenter(featurizer, create_keras_backend(untrained, Boundaries))
    gold = list(read_conllu(path.with_name(path.name.replace("train", "dev"))))
    trained_scores, baseline_scores = (
        Comparison(gold, segmenter.segment(generate_raw_text(gold))).compute_f1_scores(
            ["Words", "Sentences"]
        )
        for segmenter in (parser, baseline)
    )
    assert trained_scores["Words"] > baseline_scores["Words"] + 1
    assert trained_scores["Sentences"] > baseline_scores["Sentences"] - 1


def test_train_adds_built_in_rules_of_language(tmp_path):
    model = tfparser.train(lang="de", train=TRAIN, out=tmp_path / "de", epochs=0, set=TINY)
    document = tfparser.load(model)("Am 18. Mai gibt es ggf. Kuchen.")
    assert [sentence.text for sentence in document] == ["Am 18. Mai gibt es ggf. Kuchen."]
