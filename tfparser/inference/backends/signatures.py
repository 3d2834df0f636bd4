"""Defines the inputs and outputs of the SavedModel's signatures, without importing TensorFlow.

TF Serving concatenates requests along the first axis and pads the other axes, so every input has
one row for each sentence. Every output is one byte string for each sentence. That needs no padding,
and REST sends it as base64 instead of decimal digits.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from tfparser.errors import ServerError
from tfparser.preprocessing.batches import (
    BOUNDARY_OUTPUTS,
    CHARACTERS_INPUT,
    ENCODING_OUTPUTS,
    LENGTHS_INPUT,
    SUBWORD_COUNTS_INPUT,
    SUBWORD_IDS_INPUT,
    Arrays,
    Batch,
    from_named_outputs,
)

# Exports store these names, so they cannot change.
ENCODER_SIGNATURE = "serving_default"
SEGMENTER_SIGNATURE = "segmenter"
FINGERPRINT_OUTPUT = "fingerprint"
BYTES_SUFFIX = "_bytes"  # TF Serving uses base64 for an output whose name ends in this

# The decoder recomputes the other outputs, which would triple the traffic.
EXPORTED_OUTPUTS = (
    ENCODING_OUTPUTS.vectors,
    ENCODING_OUTPUTS.tagger_states,
    BOUNDARY_OUTPUTS.logits,
)

# A request stays below gRPC's usual 4 MiB, and within `max_batch_size` in export/batching.config.
MAX_ROWS = 64
MAX_POSITIONS = 3_000

type PackedOutputs = Mapping[str, Sequence[bytes]]  # by output name, one byte string for each row
type Predict = Callable[[str, Arrays], PackedOutputs]  # takes a signature's name and its inputs


def to_signature_inputs(batch: Batch) -> Arrays:
    """Returns the inputs for `batch`, with each word's character ids instead of a shared table."""
    return batch.map_parts(_expand_character_table).to_inputs()


def _expand_character_table(batch: Batch) -> Batch:
    if CHARACTERS_INPUT not in batch.ids:
        return batch
    ids = dict(batch.ids)
    form_indices = ids.pop(CHARACTERS_INPUT)
    return batch._replace(ids=ids, character_table=batch.character_table[form_indices])


@dataclass(frozen=True)
class SignatureBackend[T]:
    """Runs one signature of a local or remote SavedModel.

    Attributes:
        predict: Sends one request.
        signature: The name of the signature.
        fingerprint: The fingerprint of the weights that every response must come from.
        output_type: `Encoding` or `Boundaries`, or a function that builds one from the outputs.
    """

    predict: Predict
    signature: str
    fingerprint: bytes
    output_type: Callable[..., T]

    def __call__(self, batch: Batch) -> T:
        """Splits `batch` into requests within the size limits, and joins their outputs.

        Raises:
            ServerError: If a request fails, or the SavedModel has another fingerprint.
        """
        inputs = to_signature_inputs(batch)
        width = max(ids.shape[1] for ids in inputs.values() if ids.ndim > 1)
        rows_per_request = min(max(MAX_POSITIONS // width, 1), MAX_ROWS)
        responses = [
            self._predict_rows(inputs, slice(start, start + rows_per_request))
            for start in range(0, len(batch.lengths), rows_per_request)
        ]
        outputs = {}
        for name in responses[0]:
            data = b"".join(row for response in responses for row in response[name])
            outputs[name] = np.frombuffer(data, "<f4").reshape(batch.lengths.sum(), -1)
        return from_named_outputs(self.output_type, outputs)

    def _predict_rows(self, inputs: Arrays, rows: slice) -> PackedOutputs:
        """Sends `rows` of `inputs`, padded only to the longest of those rows."""
        lengths = inputs[LENGTHS_INPUT][rows]
        request_inputs = {}
        for name, ids in inputs.items():
            widths = inputs[SUBWORD_COUNTS_INPUT][rows] if name == SUBWORD_IDS_INPUT else lengths
            request_inputs[name] = ids[rows, : widths.max()] if ids.ndim > 1 else ids[rows]
        response = self.predict(self.signature, request_inputs)
        outputs = {name.removesuffix(BYTES_SUFFIX): values for name, values in response.items()}
        if list(outputs.pop(FINGERPRINT_OUTPUT, [])) != [self.fingerprint] * len(lengths):
            raise ServerError(
                "The server's model has other weights than the client's export, whose fingerprint "
                f"is {self.fingerprint.hex()}. Give the client and the server the same export."
            )
        return outputs
