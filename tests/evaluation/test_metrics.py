from dataclasses import replace
from itertools import cycle, product

import pytest

import tfparser
from tests.helpers import (
    TRAIN,
    format_block,
    format_row,
    get_real_data_path,
    parse_sentences,
    run_program,
)
from tfparser import TfparserError, read_conllu
from tfparser.evaluation import totals
from tfparser.evaluation.metrics import ENHANCED_METRICS, METRICS, Comparison, Score

SYSTEMS = ["HIT-SCIR-18", "SLT-Interactions", "Stanford-18", "conll18-baseline"]


def compare_conllu(gold, system):
    return Comparison(parse_sentences(gold), parse_sentences(system))


def run_udeval(gold, system, metrics=METRICS):
    rows = (
        line.split("|") for line in run_program("udeval", "-v", gold, system).stdout.splitlines()
    )
    return {cells[0].strip(): float(cells[3]) for cells in rows if cells[0].strip() in metrics}


@pytest.mark.parametrize("system", SYSTEMS)
@pytest.mark.parametrize("treebank", ["en_ewt", "fr_sequoia", "kk_ktb", "tr_imst"])
@pytest.mark.slow
def test_f1_scores_match_udeval_on_shared_task_outputs(system, treebank):
    output = get_real_data_path(f"conll18-outputs/{system}/{treebank}.conllu")
    (gold,) = get_real_data_path("ud-treebanks-v2.2").glob(f"*/{treebank}-ud-test.conllu")
    assert Comparison(read_conllu(gold), read_conllu(output)).compute_f1_scores() == run_udeval(
        gold, output
    )


@pytest.mark.slow
def test_f1_scores_match_udeval_if_segmentation_differs(tmp_path):
    gold = format_block(
        "Il/2/nsubj/PRON parle/0/root/VERB 3-4:du de/5/case/ADP le/5/det/DET pain/2/obl"
    )
    gold = gold.replace("pain\t_\t_", "pain\t_\tNOUN") + format_block(
        "Bon/0/root/ADJ !/1/punct/PUNCT"
    )
    system = format_block(
        "Il/2/nsubj/PRON parle/0/root/NOUN du/4/case/ADP pain/2/obj/NOUN Bon!/4/amod/X"
    )
    paths = tmp_path / "gold", tmp_path / "system"
    for path, text in zip(paths, (gold, system), strict=True):
        path.write_text(text)
    scores = compare_conllu(gold, system).compute_f1_scores()
    assert scores == run_udeval(*paths)
    assert (scores["Words"], scores["Sentences"], scores["LAS"]) == (50.0, 0.0, 33.33)


def test_las_ignores_subtypes_and_counts_punctuation():
    comparison = compare_conllu(
        format_block("my/2/nmod:poss cat/0/root ./2/punct"),
        format_block("my/2/nmod cat/0/root ./1/punct"),
    )
    assert comparison.compute_score("LAS") == Score(correct=2, gold=3, system=3)
    assert comparison.compute_score("CLAS") == Score(correct=2, gold=2, system=2)


def test_ufeats_compares_only_universal_features_in_any_order():
    gold = format_row(1, "a", 0, "root", feats="Case=Nom|Number=Sing|Style=Arch")
    system = format_row(1, "a", 0, "root", feats="Number=Sing|Case=Nom")
    assert compare_conllu(gold, system).compute_score("UFeats").f1 == 100
    assert compare_conllu(gold, system.replace("Nom", "Acc")).compute_score("UFeats").f1 == 0


def test_scores_exclude_words_without_gold_annotation():
    comparison = compare_conllu(
        format_block("a/2/det/DET b/0/root c"), format_block("a/2/det/X b/0/root/X c/2/obj/X")
    )
    assert comparison.compute_score("LAS") == Score(2, 2, 2)
    assert comparison.compute_score("UPOS") == Score(0, 1, 1)


def test_uas_is_zero_for_unparsed_system_file():
    assert compare_conllu(format_block("a/2/det b/0/root"), format_block("a b")).compute_score(
        "UAS"
    ) == Score(0, 2, 2)


@pytest.mark.parametrize(
    ("gold", "system", "message"),
    [
        (
            format_block("a/0 cat/1"),
            format_block("a/0 cot/1"),
            "different texts.*'at'.*line 1.*'ot'",
        ),
        (format_block("a/0 cat/1"), format_block("a/0"), "system file has ended"),
        (format_block("a/0 cat/1"), format_block("a/0 cat/0"), "line 2: a second root"),
        ("", "", "no sentences"),
    ],
)
def test_comparison_rejects_invalid_or_mismatched_files(gold, system, message):
    with pytest.raises(TfparserError, match=message):
        compare_conllu(gold, system)


@pytest.mark.slow
def test_compare_in_chunks_preserves_totals_and_reads_lazily(monkeypatch):
    gold = list(read_conllu(TRAIN))
    system = tfparser.load("en")(
        " ".join(sentence.comment("text") for sentence in gold).replace(". ", ".", 9)
    )
    expected = totals.Totals.from_comparisons([Comparison(gold, system)], include_analysis=True)
    monkeypatch.setattr(totals, "_MIN_CHUNK_CHARACTERS", 30)
    chunks = list(totals.compare_in_chunks(gold, system))
    actual = totals.Totals.from_comparisons(chunks, include_analysis=True)
    assert len(chunks) > 3 and 0 < expected.metrics["LAS"].f1 < 100

    def remove_offsets(result):  # they are relative to a chunk
        def get_locations(examples):
            return [(example.gold.sentence, example.word_id) for example in examples]

        return replace(
            result,
            worst_sentences=get_locations(result.worst_sentences),
            error_examples={
                name: get_locations(examples) for name, examples in result.error_examples.items()
            },
        )

    assert remove_offsets(actual) == remove_offsets(expected)
    assert next(totals.compare_in_chunks(cycle(gold), cycle(gold))).compute_score("LAS").f1 == 100
    for unequal_files in ((gold, gold[:-1]), (gold[:-1], gold), ([], gold)):
        with pytest.raises(TfparserError, match="has ended"):
            list(totals.compare_in_chunks(*unequal_files))


def test_verb_lemmas_counts_only_gold_verbs_with_lemma():
    gold = format_row(1, "aß", 0, "root", "essen", "VERB") + format_row(
        2, "las", 1, "conj", "lesen", "VERB"
    )
    gold += format_row(3, "Äpfel", 1, "obj", "Apfel", "NOUN") + format_row(
        4, "ging", 1, "conj", upos="VERB"
    )
    system = gold.replace("essen", "aßn").replace("lesen\tVERB", "lesen\tNOUN")
    comparison = Comparison(parse_sentences(gold + "\n"), parse_sentences(system + "\n"))
    assert comparison.compute_score("VerbLemmas") == Score(1, 2, 2)


def add_deps(block, cells):
    """Returns the CoNLL-U `block` with the space-separated `cells` as its DEPS column."""
    (sentence,) = parse_sentences(block)
    sentence.set_columns({"deps": cells.split()})
    return sentence.to_conllu()


ENHANCED_GOLD = add_deps(
    format_block("Ann/2/nsubj sat/0/root in/4/case Rome/2/obl and/6/cc left/2/conj"),
    "2:nsubj|6:nsubj 0:root 4:case 2:obl:in 6:cc|6.1:cc 0:root|2:conj:and>obl:in",
)
ENHANCED_SYSTEM = add_deps(
    format_block("Ann/2/nsubj sat/0/root inRome/2/obl and/5/cc left/2/conj"),
    "2:nsubj|5:nsubj:pass|5:nsubj:xsubj 0:root 2:obl:in 5:cc 2:conj>obl|3:obj",
)


def test_elas_compares_whole_labels_and_eulas_ignores_subtypes():
    comparison = compare_conllu(ENHANCED_GOLD, ENHANCED_SYSTEM)
    assert comparison.compute_score("ELAS") == Score(correct=3, gold=8, system=8)
    assert comparison.compute_score("EULAS") == Score(correct=6, gold=8, system=8)


@pytest.mark.slow
def test_enhanced_scores_match_udeval(tmp_path):
    paths = tmp_path / "gold", tmp_path / "system"
    for path, text in zip(paths, (ENHANCED_GOLD, ENHANCED_SYSTEM), strict=True):
        path.write_text(text)
    scores = compare_conllu(ENHANCED_GOLD, ENHANCED_SYSTEM).compute_f1_scores(ENHANCED_METRICS)
    assert scores == run_udeval(*paths, ENHANCED_METRICS)


def test_elas_excludes_sentences_without_gold_deps():
    block = format_block("Yes/0/root")
    comparison = compare_conllu(ENHANCED_GOLD + block, ENHANCED_GOLD + add_deps(block, "0:root"))
    assert comparison.compute_score("ELAS") == Score(correct=8, gold=8, system=8)


def test_elas_raises_if_head_is_out_of_range():
    block = format_block("Yes/0/root")
    comparison = compare_conllu(add_deps(block, "0:root"), add_deps(block, "0:root|2:obj"))
    with pytest.raises(TfparserError, match="line 1: DEPS has a head that is out of range"):
        comparison.compute_score("ELAS")


@pytest.mark.parametrize(("gold_deps", "system_deps"), list(product(("_", "0:root"), repeat=2)))
def test_totals_have_enhanced_metrics_only_if_both_files_have_deps(gold_deps, system_deps):
    block = format_block("Yes/0/root")
    comparison = compare_conllu(add_deps(block, gold_deps), add_deps(block, system_deps))
    metrics = totals.Totals.from_comparisons([comparison], include_analysis=False).metrics
    assert ("ELAS" in metrics) == ("EULAS" in metrics) == ("_" not in (gold_deps, system_deps))
