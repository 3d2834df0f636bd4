"""Runs a SavedModel through TensorFlow's C API, which wraps the C++ loader that TF Serving uses.

This is a standalone program that imports neither tfparser, Keras nor TensorFlow's Python package.
It reads pickled pairs of inputs and output names from stdin, and writes the outputs to stdout.
"""

import ctypes
import importlib.util
import pickle
import sys
from pathlib import Path

TF_INT32 = 3
TF_STRING_BYTES = 24  # sizeof(TF_TString)

library_directory = Path(importlib.util.find_spec("tensorflow").origin).parent
ctypes.CDLL(str(library_directory / "libtensorflow_framework.so.2"), ctypes.RTLD_GLOBAL)
library = ctypes.CDLL(str(library_directory / "libtensorflow_cc.so.2"), ctypes.RTLD_GLOBAL)


class TfOutput(ctypes.Structure):
    _fields_ = (("operation", ctypes.c_void_p), ("index", ctypes.c_int))


def call_api(name, *arguments):
    """Calls `TF_<name>`. Integer `arguments` and the result have the width of a pointer."""
    function = getattr(library, f"TF_{name}")
    function.restype = ctypes.c_void_p
    return function(
        *(ctypes.c_void_p(value) if isinstance(value, int) else value for value in arguments)
    )


def call_api_with_status(name, *arguments):
    """Calls `TF_<name>` with a trailing status argument, and exits if it reports an error."""
    status = call_api("NewStatus")
    result = call_api(name, *arguments, status)
    if message := ctypes.string_at(call_api("Message", status)):
        sys.exit(message.decode())
    return result


def create_array(item_type, items):
    return (item_type * len(items))(*items)


def find_graph_tensors(graph, names):
    """Returns a `TF_Output` array for `names`, each of the form `op:index`."""
    tensors = []
    for name in names:
        op_name, index = name.encode().split(b":")
        tensors.append(TfOutput(call_api("GraphOperationByName", graph, op_name), int(index)))
    return create_array(TfOutput, tensors)


def create_tensor(ids):
    shape = create_array(ctypes.c_int64, ids.shape)
    tensor = call_api("AllocateTensor", TF_INT32, shape, ids.ndim, ids.nbytes)
    ctypes.memmove(call_api("TensorData", tensor), ids.tobytes(), ids.nbytes)
    return tensor


def read_strings(tensor):
    start = call_api("TensorData", tensor)
    end = start + TF_STRING_BYTES * call_api("TensorElementCount", tensor)
    return [
        ctypes.string_at(call_api("StringGetDataPointer", item), call_api("StringGetSize", item))
        for item in range(start, end, TF_STRING_BYTES)
    ]


def run_session(session, graph, inputs, output_names):
    """Feeds `inputs`, and returns the list of strings for each of `output_names`."""
    input_tensors = create_array(ctypes.c_void_p, list(map(create_tensor, inputs.values())))
    output_tensors = create_array(ctypes.c_void_p, [None] * len(output_names))
    feeds = (find_graph_tensors(graph, inputs), input_tensors, len(input_tensors))
    fetches = (find_graph_tensors(graph, output_names), output_tensors, len(output_tensors))
    call_api_with_status("SessionRun", session, None, *feeds, *fetches, None, 0, None)
    outputs = list(map(read_strings, output_tensors))
    for tensor in (*input_tensors, *output_tensors):
        call_api("DeleteTensor", tensor)
    return outputs


def main():
    graph, options = call_api("NewGraph"), call_api("NewSessionOptions")
    path, tags = sys.argv[1].encode(), create_array(ctypes.c_char_p, [b"serve"])
    session = call_api_with_status(
        "LoadSessionFromSavedModel", options, None, path, tags, len(tags), graph, None
    )
    while sys.stdin.buffer.peek(1):
        outputs = run_session(session, graph, *pickle.load(sys.stdin.buffer))
        assert not {"tfparser", "keras", "tensorflow"} & set(sys.modules)
        pickle.dump(outputs, sys.stdout.buffer)
        sys.stdout.flush()


if __name__ == "__main__":
    main()
