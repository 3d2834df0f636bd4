"""Tests what the benchmark counts and reports. No test asserts on a time."""

import re
from dataclasses import replace
from pathlib import Path

import pytest

from scripts.benchmarking import adapters, scale, tables, texts
from scripts.benchmarking.measurement import System, run_benchmark
from scripts.benchmarking.systems import BASELINE_NAMES
from scripts.processes import run_module
from tests.helpers import DEV, ROOT, TRAIN
from tfparser import TfparserError, load, read_conllu
from tfparser.evaluation.models import compare_model


@pytest.mark.slow
def test_run_benchmark_scores_only_systems_with_test_file_as_evaluate_does(monkeypatch, tmp_path):
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    monkeypatch.setattr("scripts.benchmarking.measurement._LATENCY_SENTENCE_LENGTHS", [6])
    unscored = System("unscored", adapters.TFPARSER, {"model": "en"}, list(read_conllu(TRAIN)))
    scored = replace(unscored, name="scored", test_path=DEV)
    results = run_benchmark([scored, unscored], 1, tmp_path)

    expected_las = compare_model(load("en"), list(read_conllu(DEV)), True).compute_score("LAS").f1
    assert [result["las"] for result in results] == [pytest.approx(expected_las, abs=0.01), None]
    header, *rows = tables.generate_speed_rows(results)
    assert [row[0] for row in rows] == ["scored", "unscored"]
    assert all(row[header.index("Sentence, ms")] for row in rows)


def test_speed_table_has_ratio_to_each_baseline_and_omits_empty_columns():
    shared = {"las": None, "word_count": 1e4, "speed_range": [1, 1], "startup_seconds": 0.5}
    speeds = {"tfparser en": 6e4, BASELINE_NAMES[0]: 2e4, BASELINE_NAMES[1]: 4e4}
    header, first_row, *_ = tables.generate_speed_rows(
        [shared | {"name": name, "speed": speed, "peak_bytes": 1} for name, speed in speeds.items()]
    )
    cells = dict(zip(header, first_row, strict=True))
    assert [cells[f"Ratio to {name}"] for name in BASELINE_NAMES] == [3, 1.5]
    assert not {"LAS", "Sentence, ms"} & cells.keys()


def test_interface_table_compares_book_speed_with_first_row_of_same_language():
    seconds = {("parse", "en"): 1, ("parse", "de"): 2, ("HTTP", "en"): 2, ("HTTP", "de"): 8}
    results = [
        {"name": name, "lang": lang, "size": size, "word_count": 8_000, "seconds": value}
        for (name, lang), value in seconds.items()
        for size in ("tweet", "page", "book")
    ]
    *_, last_row = tables.generate_interface_rows(results)
    assert last_row == ("HTTP", "2,000 / 8,000", "2,000 / 8,000", "4 / 1", "50 / 25")


@pytest.mark.slow
def test_load_unseen_sentences_raises_without_unseen_text(monkeypatch, tmp_path):
    monkeypatch.setattr(texts, "read_unseen_text", lambda *_: [])
    with pytest.raises(TfparserError, match="no unseen text for lang='de'"):
        texts.TextSource(tmp_path).load_unseen_sentences("de", 100)


@pytest.mark.slow
def test_run_module_excludes_parent_memory_from_peak():
    parent_allocation = b"x" * 200_000_000
    assert run_module(["this"], Path("log"), {}).peak_bytes < len(parent_allocation)


def test_repeat_sentences_reaches_word_count_and_keeps_adding_new_forms():
    sentences = scale.repeat_sentences(list(read_conllu(DEV)), 4_000)
    forms = [form for sentence in sentences for form in sentence]
    assert 4_000 <= len(forms) < 4_020
    assert len(set(forms[2_000:]) - set(forms[:2_000])) >= 100


def test_performance_document_has_marker_for_every_table():
    document = (ROOT / "docs/performance.md").read_text("utf-8")
    assert sorted(re.findall(r"<!-- table: (.*) -->", document)) == sorted(tables.ROW_GENERATORS)
