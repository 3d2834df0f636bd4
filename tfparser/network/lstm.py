"""Implements a bidirectional LSTM that is fast on a CPU, and uses cuDNN to train on a GPU.

The CPU implementation moves as much as possible out of the loop over time. The input projection
and both kernel gradients are one large matrix product each, instead of a small one at every step.
"""

from collections.abc import Callable, Sequence
from typing import Any

import keras
import tensorflow as tf
from keras import ops

from tfparser.network.layers import CompositeLayer, SequenceDropout, project_sequences
from tfparser.network.precision import has_gpu
from tfparser.preprocessing.batches import Tensor

type Tensors = tuple[Tensor, ...]


class Lstm(keras.layers.LSTM):
    """Runs one direction of an LSTM layer, and returns its states in the order of the input.

    As cuDNN requires, padding must be on the right and no sequence may be empty.

    Args:
        hidden_dim: The number of units.
        reverse: Whether to read each sequence from its end.
    """

    def __init__(self, hidden_dim: int, reverse: bool, **kwargs: Any) -> None:
        super().__init__(
            hidden_dim,
            unit_forget_bias=False,
            return_sequences=True,
            go_backwards=reverse,
            **kwargs,
        )
        self.on_gpu = has_gpu()

    def build(self, sequences_shape: tuple[int, ...]) -> None:
        super().build(sequences_shape)

    def call(self, sequences: Tensor, padding_mask: Tensor, training: bool = False) -> Tensor:
        if not training:  # an export cannot contain a custom gradient, and needs none
            return self._run_inference(sequences, padding_mask)
        if self.on_gpu:
            states = super().call(sequences, mask=padding_mask, training=True)
            return ops.flip(states, axis=1) if self.go_backwards else states
        return self._run_cpu_training(sequences, padding_mask)

    def _run_cpu_training(self, sequences: Tensor, padding_mask: Tensor) -> Tensor:
        time_major = ops.transpose(sequences, (1, 0, 2))
        gate_inputs = project_sequences(time_major, self.cell.kernel, self.cell.bias)
        step_mask = ops.cast(ops.transpose(padding_mask)[:, :, None], self.compute_dtype)
        run_recurrence = ops.custom_gradient(
            lambda *tensors: _run_with_gradient(self.go_backwards, step_mask, *tensors)
        )
        # The custom gradient must receive a tensor, not the variable.
        states = run_recurrence(gate_inputs, ops.copy(self.cell.recurrent_kernel))
        return ops.transpose(states, (1, 0, 2))

    def _run_inference(self, sequences: Tensor, padding_mask: Tensor) -> Tensor:
        batch_size, width = ops.shape(padding_mask)
        time_indices = ops.arange(width, dtype="int32")[None]
        row_indices = ops.arange(batch_size, dtype="int32")[:, None]
        if self.go_backwards:
            # Reversing each sequence within its length is cheaper than masking the gates.
            lengths = ops.sum(ops.cast(padding_mask, "int32"), axis=1, keepdims=True)
            time_indices = ops.maximum(lengths - 1 - time_indices, 0)
        vectors = ops.reshape(sequences, (-1, sequences.shape[2]))
        time_major = ops.take(vectors, ops.transpose(row_indices * width + time_indices), axis=0)
        gate_inputs = project_sequences(time_major, self.cell.kernel, self.cell.bias)
        states = _scan_steps(gate_inputs, self.cell.recurrent_kernel)[0]
        states = ops.reshape(states, (-1, self.units))  # [time * batch, hidden_dim]
        return ops.take(states, time_indices * batch_size + row_indices, axis=0)


class BiLstm(CompositeLayer):
    """Stacks bidirectional LSTM layers, each followed by dropout.

    Args:
        hidden_dims: The units of one direction in each layer. If empty, this is the identity.
        dropout: The dropout rate.
        residual: Whether each layer adds the first units of its input to its output, if the input
            is at least as wide as the output.
    """

    def __init__(
        self, hidden_dims: Sequence[int], dropout: float, residual: bool = False, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.residual = residual
        self.forwards = [
            Lstm(dim, reverse=False, name=f"forward_{index}")
            for index, dim in enumerate(hidden_dims)
        ]
        self.backwards = [
            Lstm(dim, reverse=True, name=f"backward_{index}")
            for index, dim in enumerate(hidden_dims)
        ]
        self.dropout = SequenceDropout(dropout, name="dropout")

    def call(
        self, inputs: Tensor, padding_mask: Tensor, training: bool = False, shortcut: Tensor = None
    ) -> Tensor:
        """Returns the states of the last layer, `[batch, positions, 2 * hidden_dim]`.

        Args:
            inputs: The input vectors, `[batch, positions, dim]`.
            padding_mask: True at the positions that are not padding, `[batch, positions]`.
            training: Whether to apply dropout.
            shortcut: Replaces `inputs` in the residual connection of the first layer.
        """
        shortcut = inputs if shortcut is None else shortcut
        for directions in zip(self.forwards, self.backwards, strict=True):
            states = [lstm(inputs, padding_mask, training=training) for lstm in directions]
            states = ops.concatenate(states, axis=2)
            if not training and tf.is_symbolic_tensor(states):
                states = _mark_for_compiler(states, inputs, padding_mask, directions)
            states = self.dropout(states, training=training)
            output_dim = 2 * directions[0].units
            if self.residual and shortcut.shape[2] >= output_dim:
                if shortcut.shape[2] > output_dim:  # a slice would have a slower gradient
                    shortcut = ops.split(shortcut, [output_dim], axis=2)[0]
                states += shortcut
            inputs = shortcut = states
        return inputs

    def get_input_kernels(self) -> list[keras.Variable]:
        """Returns the input kernels of both directions of the first layer, if there is one."""
        return [lstm.cell.kernel for lstm in (*self.forwards[:1], *self.backwards[:1])]


def _mark_for_compiler(
    states: Tensor, inputs: Tensor, padding_mask: Tensor, directions: Sequence[Lstm]
) -> Tensor:
    """Passes `states` through an `IdentityN` op, which gives the compiler the layer's operands."""
    weights = [ops.convert_to_tensor(weight) for lstm in directions for weight in lstm.cell.weights]
    return tf.identity_n([states, inputs, padding_mask, *weights])[0]


def _scan_steps(
    gate_inputs: Tensor, recurrent_kernel: Tensor, reverse: bool = False, keep_gates: bool = False
) -> Tensors:
    """Runs the recurrence over `gate_inputs`, `[time, batch, 4 * hidden_dim]`.

    Returns the states and the cells, each `[time, batch, hidden_dim]`. With `keep_gates`, the five
    intermediate values that the gradient needs follow them.
    """
    output_count = 7 if keep_gates else 2

    def run_step(previous: Tensors, gate_input: Tensor) -> tuple[Tensors, Tensors]:
        state, cell = previous[:2]
        input_gate, forget_gate, candidate, output_gate = ops.split(
            gate_input + ops.matmul(state, recurrent_kernel), 4, axis=1
        )
        input_gate = ops.sigmoid(input_gate)
        forget_gate = ops.sigmoid(forget_gate)
        output_gate = ops.sigmoid(output_gate)
        candidate = ops.tanh(candidate)
        retained_cell = forget_gate * cell
        cell = retained_cell + input_gate * candidate
        state = output_gate * ops.tanh(cell)
        outputs = (state, cell, retained_cell, input_gate, forget_gate, candidate, output_gate)
        return outputs[:output_count], outputs[:output_count]

    zeros = ops.zeros((ops.shape(gate_inputs)[1], recurrent_kernel.shape[0]), gate_inputs.dtype)
    return ops.scan(run_step, (zeros,) * output_count, gate_inputs, reverse=reverse)[1]


def _run_with_gradient(
    reverse: bool, step_mask: Tensor, gate_inputs: Tensor, recurrent_kernel: Tensor
) -> tuple[Tensor, Callable[..., Tensors]]:
    """Returns the states, and the gradient function for `gate_inputs` and `recurrent_kernel`.

    `step_mask`, `[time, batch, 1]`, is 0 at padding and 1 elsewhere. Below, `d_x` is the gradient
    of the loss with respect to `x`.
    """
    # Zero gate inputs leave a zero state unchanged, so padding does not affect the reverse pass.
    masked_inputs = gate_inputs * step_mask if reverse else gate_inputs
    states, *activations = _scan_steps(masked_inputs, recurrent_kernel, reverse, keep_gates=True)

    def compute_gradients(upstream: Tensor) -> Tensors:
        transposed_kernel = ops.transpose(recurrent_kernel)

        def backpropagate_step(next_gradients: Tensors, time: Tensor) -> tuple[Tensors, Tensors]:
            d_gates, d_cell = next_gradients
            cell, retained_cell, input_gate, forget_gate, candidate, output_gate = (
                values[time] for values in activations
            )
            d_state = upstream[time] + ops.matmul(d_gates, transposed_kernel)
            tanh_cell = ops.tanh(cell)
            d_tanh_cell = d_state * output_gate
            d_cell = d_cell + d_tanh_cell * (1 - tanh_cell * tanh_cell)
            d_candidate = d_cell * input_gate
            gate_gradients = [
                d_candidate * candidate * (1 - input_gate),
                d_cell * retained_cell * (1 - forget_gate),
                d_candidate * (1 - candidate * candidate),
                d_tanh_cell * tanh_cell * (1 - output_gate),
            ]
            # No gate saturates in the padding, so an unmasked gradient could overflow there.
            d_gates = ops.concatenate(gate_gradients, axis=1) * step_mask[time]
            gradients = (d_gates, d_cell * forget_gate)
            return gradients, gradients

        times = ops.arange(ops.shape(states)[0], dtype="int32")
        zeros = (ops.zeros_like(gate_inputs[0]), ops.zeros_like(states[0]))
        _, (d_gates, _) = ops.scan(backpropagate_step, zeros, times, reverse=not reverse)

        # The recurrent kernel connects each state with the gates of the following step.
        if reverse:
            previous_states, d_next_gates = states[1:], d_gates[:-1]
        else:
            previous_states, d_next_gates = states[:-1], d_gates[1:]
        previous_states = ops.reshape(previous_states, (-1, recurrent_kernel.shape[0]))
        d_next_gates = ops.reshape(d_next_gates, (-1, recurrent_kernel.shape[1]))
        return d_gates, ops.matmul(ops.transpose(previous_states), d_next_gates)

    return states, compute_gradients
