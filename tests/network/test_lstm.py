import keras
import numpy as np
import pytest
import tensorflow as tf

from tfparser.network.lstm import BiLstm

pytestmark = pytest.mark.slow


@pytest.mark.filterwarnings("ignore:.*mask")
@pytest.mark.parametrize("lengths", [[5, 2, 1], [1]])
def test_bilstm_matches_keras_outputs_and_gradients(lengths):
    rng = np.random.default_rng(0)
    mask = tf.sequence_mask(lengths)
    inputs = tf.constant(rng.normal(size=(*mask.shape, 3)), tf.float32)
    output_factors = rng.normal(size=(*mask.shape, 8)).astype("float32") * mask.numpy()[..., None]
    layer = BiLstm([4], dropout=0.0)
    reference = keras.layers.Bidirectional(keras.layers.LSTM(4, return_sequences=True))
    layer(inputs, mask)
    reference(inputs)
    weights = [rng.normal(size=weight.shape) for weight in layer.get_weights()]
    layer.set_weights(weights)
    reference.set_weights(weights)

    def compute_outputs_and_gradients(lstm, **call_arguments):
        with tf.GradientTape() as tape:
            tape.watch(inputs)
            outputs = lstm(inputs, **call_arguments) * output_factors
        return [outputs, *tape.gradient(outputs, [inputs, *lstm.trainable_variables])]

    actual = compute_outputs_and_gradients(layer, padding_mask=mask, training=True)
    expected = compute_outputs_and_gradients(reference, mask=mask)
    for actual_values, expected_values in zip(actual, expected, strict=True):
        np.testing.assert_allclose(actual_values, expected_values, atol=1e-4)


def test_bilstm_gradients_stay_finite_with_long_padding():
    inputs, mask = tf.ones((1, 500, 1)), tf.sequence_mask([2], 500)
    layer = BiLstm([2], dropout=0.0)
    layer(inputs, mask)
    layer.set_weights([np.full(weight.shape, 3.0) for weight in layer.get_weights()])
    with tf.GradientTape() as tape:
        outputs = layer(inputs, mask, training=True)[:, :2]
    gradients = tape.gradient(outputs, layer.trainable_variables)
    assert all(np.isfinite(gradient).all() for gradient in gradients)


@pytest.mark.filterwarnings("ignore:.*mask")
def test_bilstm_tries_cudnn_with_same_result_when_training_on_gpu(monkeypatch):
    from keras.src.backend.tensorflow import rnn

    rng = np.random.default_rng(0)
    inputs = tf.constant(rng.normal(size=(3, 5, 3)), tf.float32)
    mask = tf.sequence_mask([5, 2, 1])
    layer = BiLstm([4], dropout=0.0)
    layer(inputs, mask)
    layer.set_weights([rng.normal(size=weight.shape) for weight in layer.get_weights()])
    expected = layer(inputs, mask, training=True)[mask]
    cudnn_masks = []

    def fake_cudnn_lstm(inputs, state, cell, kernel, recurrent_kernel, bias, mask, *arguments):
        cudnn_masks.append(mask)
        raise tf.errors.NotFoundError(None, None, "no GPU")  # Keras then uses its generic loop

    monkeypatch.setattr(rnn, "_is_gpu_available", lambda: True)
    monkeypatch.setattr(rnn, "_cudnn_lstm", fake_cudnn_lstm)
    for lstm in (*layer.forwards, *layer.backwards):
        lstm.on_gpu = True
    layer(inputs, mask)
    assert not cudnn_masks
    np.testing.assert_allclose(layer(inputs, mask, training=True)[mask], expected, atol=1e-5)
    assert len(cudnn_masks) == 2
    for cudnn_mask in cudnn_masks:
        rnn._assert_valid_mask(cudnn_mask)
