import pytest

import tfparser
from scripts.simulate_corrections import CorrectionCounts, generate_rows, simulate_corrections
from tests.helpers import DEV, format_block, get_real_data_path, parse_sentences
from tfparser.inference.pipeline import Pipeline

# The copula is the root here, which a parser of UD does not predict.
SENTENCE = "She/2/nsubj is/0/root a/4/det doctor/2/obj ./2/punct"


def test_simulate_corrections_counts_arcs_that_refitting_corrects():
    parser = tfparser.load("en")
    parses = parser("She is a doctor. Dogs bark.")
    gold = [*parse_sentences(format_block(SENTENCE)), parses[1]]
    copula_counts, correct_counts = simulate_corrections(parser, gold)
    assert copula_counts.refitting < copula_counts.baseline == 4
    assert correct_counts == CorrectionCounts(0, 0)


def test_simulate_corrections_fails_if_parser_changes_corrected_arc(monkeypatch):
    monkeypatch.setattr(
        Pipeline,
        "decode_batches",
        lambda self, batches, keep, decode=Pipeline.decode_batches: decode(self, batches, None),
    )
    with pytest.raises(RuntimeError, match="line 1: a corrected arc was changed"):
        simulate_corrections(tfparser.load("en"), parse_sentences(format_block(SENTENCE)))


def test_generate_rows_excludes_training_sentences(monkeypatch):
    assert next(generate_rows("en", [DEV], 3))[:3] == ("`en`", "dev", "3")
    monkeypatch.setattr("tfparser.storage.provenance.Provenance.has_seen", lambda *_: True)
    with pytest.raises(SystemExit, match="was not trained on"):
        next(generate_rows("en", [DEV], 3))


@pytest.mark.slow
def test_refitting_needs_fewer_corrections_on_held_out_treebank():
    path = get_real_data_path("ud-treebanks-v2.16/UD_English-EWT/en_ewt-ud-dev.conllu")
    counts = simulate_corrections(tfparser.load("en"), list(tfparser.read_conllu(path))[:500])
    assert sum(count.refitting - count.baseline for count in counts) < 0
