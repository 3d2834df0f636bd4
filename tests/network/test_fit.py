import re
from pathlib import Path

import keras
import numpy as np
import pytest
import tensorflow as tf

import tfparser
from tests.helpers import DEV, ROOT, TINY, TRAIN
from tfparser import ParameterError, Sentence, read_conllu
from tfparser.api import open_model
from tfparser.evaluation.models import compare_model
from tfparser.training.callbacks import DevScores

pytestmark = pytest.mark.slow

HEADS = ["upos", "xpos", "feats", "lemma", "moves", "labels", "head_selector"]
SETTINGS = TINY | {"segmenter_epochs": 3, "dropout": 0.05}
ADDRESS = "farmer@example.org"


def read_train_sentences():
    sentences = list(read_conllu(TRAIN))
    sentence = Sentence.from_forms([ADDRESS])
    word = sentence.words[0]
    word.lemma, word.upos, word.head, word.deprel = ADDRESS, "SYM", 0, "root"
    return [*sentences, sentence]


def count_words(examples):
    return sum(int(np.sum(inputs.batch.lengths - 1)) for inputs, _, _ in examples)


@pytest.fixture(scope="module")
def log_directory(tmp_path_factory):
    return tmp_path_factory.mktemp("fit")


@pytest.fixture(scope="module")
def network(log_directory):
    sentences = read_train_sentences()
    network = tfparser.build_network(sentences, set=SETTINGS)
    network.compile(optimizer=keras.optimizers.RMSprop(), loss_weights={"xpos": 0.5})
    best = {"monitor": "val_las", "mode": "max"}
    callbacks = [
        DevScores(DEV),
        keras.callbacks.EarlyStopping(patience=20, restore_best_weights=True, **best),
        keras.callbacks.ModelCheckpoint(log_directory / "last.keras", save_freq=50),
        keras.callbacks.LearningRateScheduler(lambda epoch: 0.02 * 0.9**epoch),
        keras.callbacks.TensorBoard(log_directory, write_graph=False),
    ]
    examples, dev_examples = network.prepare_dataset(sentences), network.prepare_dataset(DEV)
    history = network.fit(examples, epochs=15, validation_data=dev_examples, callbacks=callbacks)
    np.savez(log_directory / "history.npz", **history.history)
    return network


def test_fit_records_metrics_of_each_head_and_dev_scores(network, log_directory):
    history = np.load(log_directory / "history.npz")
    for head in HEADS:
        assert history[f"{head}_loss"][-1] < history[f"{head}_loss"][0]
        assert 0 < history[f"{head}_accuracy"][0] < history[f"{head}_accuracy"][-1] <= 1
        assert len(history[f"val_{head}_loss"]) == len(history[f"val_{head}_accuracy"]) == 15
    head_sum = sum(history[f"{head}_loss"] for head in HEADS) - 0.5 * history["xpos_loss"]
    assert history["loss"] == pytest.approx(head_sum, rel=1e-4)
    assert history["val_uas"][-1] >= history["val_las"][-1] > history["val_las"][0]
    assert history["learning_rate"][1] == pytest.approx(0.018)
    assert any((log_directory / "validation").iterdir())


def test_evaluate_does_not_depend_on_batches(network):
    shuffled = network.evaluate(network.prepare_dataset(DEV), return_dict=True)
    ordered = network.prepare_dataset(DEV, shuffle=False, batch_words=25)
    assert network.evaluate(ordered, return_dict=True) == pytest.approx(shuffled, rel=1e-4)


def test_predict_returns_logits_in_input_order_for_dataset_and_batch(network):
    sentences = list(read_conllu(DEV))
    logits = network.predict(network.prepare_dataset(DEV, shuffle=False, batch_words=25))
    batch_logits = network.predict(network.featurizer.vectorize(sentences))
    assert set(logits) == set(HEADS) == {*batch_logits, "moves", "labels"}
    for index, sentence in enumerate(sentences):
        length = len(sentence) + 1
        actual, expected = logits["upos"][index][:length], batch_logits["upos"][index][:length]
        np.testing.assert_allclose(np.stack(list(actual)), expected, atol=1e-3)


def test_prepare_dataset_draws_new_batches_in_each_pass(network):
    examples = network.prepare_dataset(TRAIN, augment=False)
    first, second = ([x.batch.lengths.numpy().tolist() for x, _, _ in examples] for _ in range(2))
    assert first != second
    assert len(first) == len(second) == len(examples)
    assert count_words(examples) == sum(map(len, read_conllu(TRAIN)))


def test_prepare_dataset_augments_only_training_sentences():
    network = tfparser.build_network(TRAIN, set=TINY | {"epoch_words": 3_000})
    assert count_words(network.prepare_dataset(TRAIN)) > 2_500
    assert count_words(network.prepare_dataset(DEV)) == sum(map(len, read_conllu(DEV)))


def test_summary_shows_output_shapes(network):
    lines = []
    network.summary(print_fn=lambda text, **_: lines.append(text), line_length=120)
    assert "?" not in "".join(lines)
    assert f"(None, None, {len(network.featurizer.labels.entries)})" in "".join(lines)


def test_save_network_writes_model_for_raw_text_without_contact_details(network):
    assert ADDRESS in network.featurizer.inputs["form"].entries
    parser = tfparser.load(tfparser.save_network(network, out="model"))
    assert compare_model(parser, list(read_conllu(TRAIN)), raw=True).compute_score("LAS").f1 > 50
    assert ADDRESS not in parser.featurizer.inputs["form"].entries


def test_save_network_requires_original_dataset_for_checkpoint(network, log_directory):
    restored = keras.models.load_model(log_directory / "last.keras")
    assert restored.optimizer.iterations > 0
    with pytest.raises(ParameterError, match="needs `dataset`"):
        tfparser.save_network(restored, out="model")
    with pytest.raises(ParameterError, match="built from other data"):
        tfparser.save_network(restored, out="model", dataset=DEV)
    restored.config = restored.config.replace_values({"segmenter": "none"})
    model = open_model(tfparser.save_network(restored, out="model", dataset=read_train_sentences()))
    assert model.featurizer.labels.entries == network.featurizer.labels.entries


def test_fit_scales_loss_under_global_mixed_precision():
    keras.mixed_precision.set_global_policy("mixed_float16")
    try:
        network = tfparser.build_network(TRAIN, "fast", set=TINY)
    finally:
        keras.mixed_precision.set_global_policy("float32")
    network.compile(optimizer="adam")
    losses = network.fit(network.prepare_dataset(TRAIN), epochs=4).history["loss"]
    assert isinstance(network.optimizer, keras.optimizers.LossScaleOptimizer)
    assert network.encoder.compute_dtype == "float16"
    assert losses[-1] < losses[0]


def test_network_rejects_invalid_arguments(network):
    with pytest.raises(ParameterError, match="Omit `loss`"):
        network.compile(loss="mse")
    with pytest.raises(ParameterError, match="labls"):
        network.compile(loss_weights={"labls": 2})
    with pytest.raises(ParameterError, match="prepare_dataset"):
        network.fit(tf.data.Dataset.from_tensors({"words": ["a"]}), verbose=0)
    with pytest.raises(ParameterError, match="a list of str"):
        network.prepare_dataset(["A text."])
    with pytest.raises(ParameterError, match="unbatched split"):
        network.prepare_dataset(tf.data.Dataset.range(3))
    with pytest.raises(tfparser.InputError, match="no sentences"):
        network.prepare_dataset([])
    with pytest.raises(ParameterError, match="form_dim=8"):
        tfparser.transfer_weights(network, tfparser.build_network(DEV, set=TINY | {"form_dim": 8}))


def run_page(name, source_model, monkeypatch):
    """Runs the Python blocks of a documentation page on tiny data, and returns their variables."""
    treebank_directory = Path("ud/UD_Afrikaans-AfriBooms")
    treebank_directory.mkdir(parents=True)
    for split, path in {"train": DEV, "dev": TRAIN}.items():
        (treebank_directory / f"af_afribooms-ud-{split}.conllu").symlink_to(path)
    monkeypatch.setenv("UD_DIR", "ud")
    code = "".join(
        re.findall(r"(?s)```python\n(.*?)```", (ROOT / "docs" / name).read_text("utf-8"))
    )
    code = re.sub(r"epochs ?= ?\d+", "epochs=1", code).replace('"nl"', repr(str(source_model)))
    code = code.replace("build_network(train,", "build_network(train, set=settings,")
    variables = {"settings": TINY | {"segmenter_epochs": 0}}
    exec(code, variables)
    return variables


def test_documented_training_saves_model_with_treebank_credit(monkeypatch):
    variables = run_page("keras.md", None, monkeypatch)
    assert {"loss", "val_loss", "val_las"} <= set(variables["history"].history)
    provenance = open_model("models/af").provenance
    assert (provenance.languages, provenance.sources[0]["treebank"]) == (["af"], "af_afribooms")


def test_documented_transfer_keeps_frozen_layer_and_parses(model, monkeypatch):
    variables = run_page("keras-transfer.md", model, monkeypatch)
    source, target = (open_model(path) for path in (model, "models/af"))
    source_weights, weights = source.load_weights("parser"), target.load_weights("parser")
    path = "encoder/embedder/form/embeddings"
    source_id, target_id = (
        directory.featurizer.inputs["form"].get_id("the") for directory in (source, target)
    )
    assert np.array_equal(weights[path][target_id], source_weights[path][source_id])
    path = "encoder/shared_lstm/forward_0/lstm_cell/kernel"
    assert not np.array_equal(weights[path], source_weights[path])
    assert target.provenance.sources[0]["treebank"] == "af_afribooms"
    assert target.provenance.sources[-1]["via"] == "en"
    assert variables["document"][0].words[0].form == "Die"
