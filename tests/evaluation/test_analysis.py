import pytest

from tests.helpers import format_block, parse_sentences
from tfparser.evaluation import analysis
from tfparser.evaluation.metrics import Comparison, Score
from tfparser.evaluation.totals import Totals, compare_in_chunks

# "A hearing is scheduled on it today": `it` depends on `hearing`, across the root.
GOLD = "A/2/det hearing/4/nsubj is/4/aux scheduled/0/root on/6/case it/2/nmod today/4/obl"
SYSTEM = "A/2/det hearing/4/obj is/4/aux scheduled/0/root on/6/case it/4/obl today/6/obl"


@pytest.fixture
def comparison():
    first_sentence = format_block("Hi/0/root")
    return Comparison(
        parse_sentences(first_sentence + format_block(GOLD)),
        parse_sentences(first_sentence + format_block(SYSTEM)),
    )


def test_score_by_distance_bins_gold_and_system_arcs_separately(comparison):
    assert analysis.score_by_distance(comparison) == {
        "root": Score(2, 2, 2),
        "1": Score(3, 3, 4),
        "2": Score(1, 1, 2),
        "3": Score(0, 1, 0),
        "4": Score(0, 1, 0),
    }


def test_score_by_relation_requires_correct_head_and_label(comparison):
    scores = analysis.score_by_relation(comparison)
    assert (scores["obl"], scores["obj"]) == (Score(0, 1, 2), Score(0, 0, 1))
    assert next(iter(scores)) == "root"


def test_count_nonprojective_heads_counts_correct_and_total_arcs(comparison):
    assert analysis.count_nonprojective_heads(comparison) == (0, 1)
    gold = format_block(GOLD)
    assert analysis.count_nonprojective_heads(
        Comparison(parse_sentences(gold), parse_sentences(gold))
    ) == (
        1,
        1,
    )


def test_count_error_types_separates_head_and_label_errors(comparison):
    assert analysis.count_error_types(comparison) == {
        "nsubj: labelled obj, right head": 1,
        "nmod: labelled obl, wrong head": 1,
        "obl: wrong head": 1,
    }


def test_totals_keep_examples_with_fewest_errors_across_chunks(monkeypatch):
    monkeypatch.setattr("tfparser.evaluation.totals._MIN_CHUNK_CHARACTERS", 5)
    gold = [format_block("a/0/root b/1/obj c/1/obj")] * 7
    system = [format_block("a/0/root b/1/dep c/1/dep")] * 6
    system.append(format_block("a/0/root b/1/obj c/1/dep"))
    comparisons = compare_in_chunks(*(parse_sentences("".join(file)) for file in (gold, system)))
    examples = Totals.from_comparisons(comparisons, include_analysis=True).error_examples
    assert [
        (example.gold.sentence.line, example.word_id, example.system[0].sentence.line)
        for example in examples["obj: labelled dep, right head"]
    ] == [(25, 3, 25), (1, 2, 1), (5, 2, 5), (9, 2, 9), (13, 2, 13)]
