"""Runs a compiled graph on ONNX Runtime."""

import os
from collections.abc import Callable
from typing import Any

import numpy as np

from tfparser.preprocessing.batches import Arrays, Backend, Batch, Output, from_named_outputs
from tfparser.preprocessing.subwords import split_padded_batch
from tfparser.storage.weights import CompiledGraph
from tfparser.utils.fork import defer_fork

_LOG_ERRORS_ONLY = 3
_MAX_SUBWORD_PADDING = 32  # with more, a backbone's padding costs more than a further run


def create_onnx_backend(
    graph: CompiledGraph, arrays: Arrays, output_type: type[Output]
) -> Backend[Output]:
    """Returns a thread-safe function that runs a compiled graph on a batch.

    Args:
        graph: The compiled graph.
        arrays: Its weights and tables, from `load_graph_arrays`.
        output_type: `Encoding` or `Boundaries`.
    """
    run_first_session = open_session(graph, arrays)
    if graph.tables:  # with a backbone, a second session would cost much memory and gain little
        return lambda batch: from_named_outputs(
            output_type, _run_in_parts(run_first_session, batch)
        )

    # Threads that shared a session would contend for its allocator at every step of a loop.
    idle_sessions = [run_first_session]

    def run_batch(batch: Batch) -> Output:
        try:
            run_session = idle_sessions.pop()
        except IndexError:
            run_session = open_session(graph, arrays)
        outputs = run_session(batch)
        idle_sessions.append(run_session)
        return from_named_outputs(output_type, outputs)

    return run_batch


def open_session(graph: CompiledGraph, arrays: Arrays) -> Callable[[Batch], Arrays]:
    """Returns a function that runs `graph`, with `arrays` as its weights, on a batch."""
    with defer_fork():
        session = _create_session(graph, arrays)
    output_names = [output.name for output in session.get_outputs()]
    tables = {name: arrays[name] for name in graph.tables}

    def run_session(batch: Batch) -> Arrays:
        with defer_fork():
            outputs = session.run(output_names, batch.to_inputs() | tables)
        return dict(zip(output_names, outputs, strict=True))

    return run_session


def _run_in_parts(run_session: Callable[[Batch], Arrays], batch: Batch) -> Arrays:
    """Returns `run_session(batch)`, but skips most of the padding of the subwords."""
    *leading_parts, last_part = split_padded_batch(batch, _MAX_SUBWORD_PADDING)
    # The projections for the transitions end with an extra row, which only the last part retains.
    results = [
        {name: values[: part.lengths.sum()] for name, values in run_session(part).items()}
        for part in leading_parts
    ]
    results.append(run_session(last_part))
    return {name: np.concatenate([result[name] for result in results]) for name in results[0]}


def _create_session(graph: CompiledGraph, arrays: Arrays) -> Any:
    # By default, ONNX Runtime stores a device id and sends usage reports.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime  # imported late, to keep the import of tfparser fast

    options = onnxruntime.SessionOptions()
    # Batches run in parallel instead. Without a thread pool, a session also survives a fork.
    options.intra_op_num_threads = 1
    options.enable_mem_pattern = False  # it would keep an allocation plan for every batch shape
    options.log_severity_level = _LOG_ERRORS_ONLY
    values = [onnxruntime.OrtValue.ortvalue_from_numpy(arrays[name]) for name in graph.weights]
    options.add_external_initializers(graph.weights, values)
    return onnxruntime.InferenceSession(graph.onnx, options, ["CPUExecutionProvider"])
