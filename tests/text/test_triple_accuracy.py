"""Scores triples from raw text, with the bundled models, on model-labelled sentences."""

import json
from collections import Counter
from functools import cache
from pathlib import Path

import pytest

import tfparser

FIELDS = ("subject", "predicate", "object", "negated", "preposition", "modality")


@pytest.mark.slow
def test_bundled_models_give_exact_triples_for_90_percent_of_sentences():
    lines = Path(__file__).with_name("triples.jsonl").read_text("utf-8").splitlines()
    load_parser, incorrect_texts = cache(tfparser.load), []
    for case in map(json.loads, lines):
        actual = Counter(
            (t.subject.text, t.predicate_lemma, t.object.text, t.negated, t.preposition, t.modality)
            for sentence in load_parser(case["lang"])(case["text"])
            for t in sentence.triples()
        )
        if actual != Counter(tuple(map(triple.get, FIELDS)) for triple in case["triples"]):
            incorrect_texts.append(case["text"])
    assert len(incorrect_texts) <= 0.1 * len(lines), incorrect_texts
