import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import tfparser
from tests.helpers import (
    DEV,
    TINY,
    TRAIN,
    assert_valid,
    format_block,
    format_conllu,
    parse_sentences,
)
from tests.training.languages import FOREIGN, write_text_file
from tfparser import TfparserError, read_conllu
from tfparser.api import open_model
from tfparser.evaluation.models import compare_model

pytestmark = pytest.mark.slow

ENGLISH = [*read_conllu(TRAIN), *read_conllu(DEV)]
TEXT = "The farmer can't see a boat. Unheard-of zebras don't sleep in Oslo!"
UNTRAINED = {"epochs": 0, "set": {"segmenter_epochs": 0}}


def parse_english(model_directory, keep=()):
    return list(
        tfparser.load(model_directory, precision="float32").pipe(
            sentence.copy_without_annotation(keep) for sentence in ENGLISH
        )
    )


def get_columns(parsed, *names):
    return [
        tuple(getattr(word, name) for name in names)
        for sentence in parsed
        for word in sentence.words
    ]


def load_weights(model_directory):
    return open_model(model_directory).load_weights("parser")


def fine_tune(model, text=FOREIGN, out="new", **options):
    return tfparser.train(
        train=write_text_file("own.conllu", text), init_from=model, out=out, **options
    )


def test_fine_tuning_without_steps_reproduces_source_with_reordered_vocabularies(model):
    new_words = format_block("Unheard/2/amod:new/ADJ zebras/3/nsubj/NOUN sleep/0/root/VERB")
    fine_tuned = fine_tune(model, new_words + format_conllu(ENGLISH[:5:-2]), **UNTRAINED)
    actual, reference = (open_model(path).featurizer for path in (fine_tuned, model))
    for name, vocabulary in (
        reference.inputs | reference.tags | {"labels": reference.labels}
    ).items():
        reordered = (actual.inputs | actual.tags | {"labels": actual.labels})[name].entries
        assert set(reordered) >= set(vocabulary.entries)
        assert reordered != vocabulary.entries or name == "lemma"

    assert format_conllu(parse_english(fine_tuned)) == format_conllu(parse_english(model))
    np.testing.assert_allclose(
        *(get_columns(parse_english(path), "confidence") for path in (fine_tuned, model)), atol=0.02
    )
    after, before = (tfparser.load(path)(TEXT) for path in (fine_tuned, model))
    # The new sentences change the constraints, which may relabel the arcs of unknown words.
    names = "form", "upos", "xpos", "feats", "head"
    assert get_columns(after, *names) == get_columns(before, *names)


def test_fine_tuning_to_other_language_drops_lemma_rules_xpos_and_contractions(model, capsys):
    contraction = format_block("1-2:барма бар/0/root/VERB ма/1/aux/AUX")
    fine_tuned = fine_tune(model, FOREIGN + contraction, **UNTRAINED)
    report = capsys.readouterr().err
    assert "in another language" in report
    assert "embedder/form: " in report and "xpos/logits: 0 copied by name, 3 new" in report

    assert get_columns(parse_english(fine_tuned), "head") == get_columns(
        parse_english(model), "head"
    )
    after, before = (
        get_columns(parse_english(path), "upos", "deprel") for path in (fine_tuned, model)
    )
    assert np.mean(np.array(after) == before) > 0.98  # it lacks the source's constraints
    assert set(get_columns(parse_english(fine_tuned), "xpos")) <= {("зат",), ("етіс",), ("нүкте",)}
    assert ("sleep",) in get_columns(parse_english(model), "lemma")
    assert all(
        form.lower().startswith(lemma.lower())
        for form, lemma in get_columns(parse_english(fine_tuned), "form", "lemma")
    )
    assert any(sentence.multiword_tokens for sentence in tfparser.load(model)(TEXT))
    assert not any(sentence.multiword_tokens for sentence in tfparser.load(fine_tuned)(TEXT))


def test_compare_languages_prefers_language_codes_to_shared_words(model, capsys):
    english = fine_tune(model, TRAIN.read_text("utf-8"), "en", lang="en", **UNTRAINED)
    assert "in the same language" in capsys.readouterr().err
    fine_tune(english, TRAIN.read_text("utf-8"), lang="af", **UNTRAINED)
    assert "in another language" in capsys.readouterr().err


def test_fine_tuning_replaces_different_xpos_tag_set_of_same_language(model):
    retagged = [
        replace(sentence, words=[replace(word, xpos=word.upos.lower()) for word in sentence.words])
        for sentence in ENGLISH
    ]
    featurizer = open_model(fine_tune(model, format_conllu(retagged), **UNTRAINED)).featurizer
    assert set(featurizer.tags["xpos"].entries) == {tag for (tag,) in get_columns(retagged, "xpos")}


def test_fine_tuning_uses_lower_learning_rate_for_same_language(model):
    same, other = (
        open_model(fine_tune(model, text, out, **UNTRAINED)).config
        for text, out in ((format_conllu(ENGLISH[:5]), "same"), (FOREIGN, "other"))
    )
    assert same.learning_rate < other.learning_rate / 2 and other.grafting > 0


def test_fine_tuning_preserves_lemmas_and_features_if_data_has_none(model):
    bare = format_conllu(
        sentence.copy_without_annotation(["upos", "head", "deprel"]) for sentence in ENGLISH[:8]
    )
    parser = tfparser.load(fine_tune(model, bare, epochs=1, set={"segmenter_epochs": 1}))
    scores = compare_model(parser, ENGLISH).compute_f1_scores(["Lemmas", "UFeats", "LAS"])
    assert min(scores.values()) > 80


@pytest.mark.parametrize("transliteration", ["none", "latin"])
def test_fine_tuning_learns_new_language_and_preserves_forms(model, transliteration):
    settings = {"transliteration": transliteration, "epoch_words": 300, "batch_words": 30}
    (parsed,) = tfparser.load(fine_tune(model, epochs=10, set=settings))("аналар барды.")
    assert get_columns([parsed], "form", "lemma", "xpos", "head", "deprel") == [
        ("аналар", "ана", "зат", 2, "nsubj:own"),
        ("барды", "бар", "етіс", 0, "root"),
        (".", ".", "нүкте", 2, "punct"),
    ]
    assert_valid(format_conllu([parsed]))


def test_fine_tuning_uses_added_upos_input_before_first_step(model):
    fine_tuned = fine_tune(model, given_tags=True, epochs=0)
    assert open_model(fine_tuned).config.input_columns == ("upos",)
    masked = [
        replace(sentence, words=[replace(word, form="§§") for word in sentence.words])
        for sentence in ENGLISH
    ]
    with_tags, without = (
        compare_model(tfparser.load(path), masked).compute_score("LAS").f1
        for path in (fine_tuned, model)
    )
    assert with_tags > without + 20


def test_fine_tuning_leaves_frozen_layers_unchanged(model):
    frozen = {"freeze": ["shared_lstm"], "segmenter": "none", "epoch_words": 0}
    before, after = load_weights(model), load_weights(fine_tune(model, epochs=2, set=frozen))
    same = {path.split("/")[1] for path in before if np.array_equal(before[path], after[path])}
    assert "shared_lstm" in same and "tagger" not in same


def test_fine_tuning_adds_and_inherits_word_vectors():
    settings = TINY | {"lstm_wiring": "plain", "segmenter": "none"}
    model = tfparser.train(train=TRAIN, out="source", epochs=3, set=settings)
    write_text_file("v.txt", "3 2\nthe 1 0\nboat 0 1\nаналар 1 1\n")
    with_vectors = fine_tune(model, vectors="v.txt", **UNTRAINED)
    assert get_columns(parse_english(with_vectors), "head") == get_columns(
        parse_english(model), "head"
    )
    again = fine_tune(with_vectors, out="again", **UNTRAINED)
    table = "encoder/embedder/pretrained/embeddings"
    assert load_weights(again)[table].any()
    np.testing.assert_equal(load_weights(again)[table], load_weights(with_vectors)[table])
    with pytest.raises(TfparserError, match="vectors of 2 dimensions"):
        fine_tune(again, out="third", vectors=write_text_file("w.txt", "1 3\nthe 1 0 1\n"))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"set": "form_dim=17"}, "form_dim is set to 17, but the model to start from has 16"),
        ({"set": "inputs=form"}, "inputs is set to form, but"),
        ({"preset": "jaf2019"}, "architecture comes from that model"),
        ({"stack_on": "x"}, "not both"),
    ],
)
def test_fine_tuning_rejects_settings_that_conflict_with_source(model, options, message):
    with pytest.raises(TfparserError, match=message):
        fine_tune(model, **options)


def test_stacking_trains_both_parts_and_works_without_source_directory(model):
    source = shutil.copytree(model, "source")
    options = {
        "train": write_text_file("own.conllu", FOREIGN),
        "stack_on": source,
        "set": {"epoch_words": 0},
    }
    start = tfparser.train(out="start", **options | UNTRAINED)
    stacked = tfparser.train(out="stacked", epochs=60, **options)
    shutil.rmtree(source)

    reference, before, after = map(load_weights, (model, start, stacked))
    for source_path, stacked_path in [
        (
            "encoder/shared_lstm/forward_0/lstm_cell/kernel",
            "encoder/source/shared_lstm/forward_0/lstm_cell/kernel",
        ),
        ("encoder/tagger/hidden/kernel", "encoder/source/tagger/hidden/kernel"),
        ("moves/first/kernel", "moves/source/kernel"),
        ("labels/first/kernel", "labels/source/kernel"),
    ]:
        np.testing.assert_equal(before[stacked_path], reference[source_path])
    untrained = [path for path in before if np.array_equal(before[path], after[path])]
    assert all(path.endswith("empty_vector") for path in untrained)  # an arc has no empty slot
    assert (
        compare_model(tfparser.load(stacked), parse_sentences(FOREIGN), raw=True)
        .compute_score("LAS")
        .f1
        > 90
    )

    with pytest.raises(TfparserError, match="itself stacked"):
        tfparser.train(out="twice", **options | {"stack_on": stacked})
    assert format_conllu(parse_english(fine_tune(stacked, **UNTRAINED))) == format_conllu(
        parse_english(stacked)
    )


def test_resume_rejects_different_source_model(model, tagged_model, monkeypatch):
    other = tfparser.train(train=DEV, out="other", epochs=0, given_tags=True, set=TINY)
    monkeypatch.setattr("tfparser.training.monitor.Monitor.log_epoch", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        fine_tune(tagged_model, epochs=2)
    with pytest.raises(TfparserError, match="changed since the run began: the model to start from"):
        fine_tune(other, epochs=2, resume=True)


def test_fine_tuning_keeps_initial_weights_if_dev_score_falls(model, capsys):
    corrupted = [
        replace(
            sentence,
            words=[
                replace(word, head=word.id - 1, deprel="dep" * (word.id > 1) or "root")
                for word in sentence.words
            ],
        )
        for sentence in read_conllu(TRAIN)
    ]
    fine_tuned = fine_tune(
        model,
        format_conllu(corrupted),
        dev=DEV,
        epochs=2,
        set={"learning_rate": 0.02, "segmenter_epochs": 0},
    )
    assert "Keeping the parser as it started" in capsys.readouterr().err
    dev = list(read_conllu(DEV))
    before, after = (
        compare_model(tfparser.load(path), dev).compute_score("LAS") for path in (model, fine_tuned)
    )
    assert after.f1 >= before.f1 > 90

    with pytest.raises(TfparserError, match="No model was saved: its dev LAS is"):
        tfparser.train(train="own.conllu", dev=DEV, stack_on=model, epochs=1, out="stacked")
    assert not Path("stacked").exists()
