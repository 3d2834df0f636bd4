import os
import pickle
import subprocess
import sys
import threading
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf
from tensorflow.core.protobuf.saved_model_pb2 import SavedModel
from tensorflow_serving.apis.prediction_log_pb2 import PredictionLog

import tfparser
from tests.helpers import TRAIN, format_conllu, get_real_data_path
from tfparser import read_conllu
from tfparser.exporting.saved_model import _encode_in_groups, find_unsupported_features
from tfparser.inference.loading import LoadedModel
from tfparser.segmentation.spacing import generate_raw_text
from tfparser.storage.exports import Export

pytestmark = pytest.mark.slow

# A TF Serving that is older than the installed TensorFlow supports these ops too.
TF_2_14_OPS = """
AddV2 ArgMax AssignVariableOp BatchToSpaceND BiasAdd Cast ConcatV2 Const Conv2D Cumsum Equal
ExpandDims Fill FloorDiv FloorMod GatherV2 Greater GreaterEqual Identity IdentityN Less LogicalAnd
MatMul Max Maximum MergeV2Checkpoints Min Minimum Mul Neg NoOp NotEqual Pack PartitionedCall
Placeholder Prod Range Rank ReadVariableOp Relu Reshape ResourceGather RestoreV2 ReverseV2
Bitcast BitwiseAnd DisableCopyOnRead LogicalOr SaveV2 Select
SelectV2 SerializeTensor Shape ShardedFilename Sigmoid Size SpaceToBatchND Split Squeeze
StatefulPartitionedCall StatelessWhile StaticRegexFullMatch StridedSlice StringJoin Sub Substr Sum
Tanh TensorListFromTensor TensorListGetItem TensorListReserve TensorListSetItem TensorListStack
InvertPermutation TopKV2 Transpose VarHandleOp Where While ZerosLike
""".split()


def read_meta_graph(export):
    (meta_graph,) = SavedModel.FromString((export / "saved_model.pb").read_bytes()).meta_graphs
    return meta_graph


def read_op_types(export):
    graph = read_meta_graph(export).graph_def
    function_nodes = [node for function in graph.library.function for node in function.node_def]
    return {node.op for node in [*graph.node, *function_nodes]}


@contextmanager
def load_with_cpp(export):
    """Yields a parser that runs `export` with TensorFlow's C++ loader, in a subprocess."""
    command = [sys.executable, Path(__file__).with_name("cpp_loader.py"), export]
    signatures = read_meta_graph(export).signature_def
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        pipe_lock = threading.Lock()  # the parser calls from several threads

        def predict(signature, inputs):
            definition = signatures[signature]
            feeds = {definition.inputs[name].name: ids for name, ids in inputs.items()}
            names = list(definition.outputs)
            fetches = [definition.outputs[name].name for name in names]
            with pipe_lock:
                pickle.dump((feeds, fetches), process.stdin)
                process.stdin.flush()
                return dict(zip(names, pickle.load(process.stdout), strict=True))

        loaded = LoadedModel.from_export(Export.find(export).model, predict)
        yield replace(loaded, name="en").create_parser()


@pytest.mark.skipif(sys.platform != "linux", reason="loads TensorFlow's .so files")
@pytest.mark.parametrize("corpus", ["sample", "en_ewt"])
def test_cpp_loader_reproduces_parses_of_trained_model(model, export, corpus):
    """TFPARSER_TEST_MODEL may name a real model to check instead of the test model."""
    if corpus == "en_ewt" and (model := os.environ.get("TFPARSER_TEST_MODEL", model)):
        export = tfparser.export(model, "exports/en")
    path = "ud-treebanks-v2.2/UD_English-EWT/en_ewt-ud-test.conllu"
    text = "".join(
        generate_raw_text(
            list(read_conllu(TRAIN if corpus == "sample" else get_real_data_path(path)))
        )
    )
    with load_with_cpp(export) as parser:
        actual, expected = parser(text), tfparser.load(model, precision="float32")(text)
    mismatch_count = sum(
        format_conllu([actual_sentence]) != format_conllu([expected_sentence])
        for actual_sentence, expected_sentence in zip(actual, expected, strict=True)
    )
    print(f"{mismatch_count} of {len(expected)} sentences differ")
    assert mismatch_count <= len(expected) // 1000  # rounding can flip a near tie


def test_saved_model_uses_only_ops_of_tensorflow_2_14(export):
    assert read_op_types(export) - set(TF_2_14_OPS) == set()


def test_signatures_have_dynamic_batch_dimension(export):
    meta_graph = read_meta_graph(export)
    for name in ("serving_default", "segmenter"):
        signature = meta_graph.signature_def[name]
        tensors = [*signature.inputs.values(), *signature.outputs.values()]
        assert {tensor.tensor_shape.dim[0].size for tensor in tensors} == {-1}
        assert "lengths" in signature.inputs
        assert "fingerprint_bytes" in signature.outputs


@pytest.mark.parametrize(
    ("function", "expected"),
    [
        (tf.function(lambda x: x + 1, jit_compile=True), "an XLA function"),
        (tf.function(lambda x: tf.py_function(abs, [x], tf.float32)), "EagerPyFunc"),
        (tf.function(lambda x: tf.cast(x, tf.float16) + 1), "half precision"),
    ],
)
def test_find_unsupported_features_reports_feature(function, expected):
    tf.saved_model.save(tf.Module(), "bad", function.get_concrete_function(tf.TensorSpec([1])))
    assert expected in find_unsupported_features(Path("bad"))


def test_warmup_requests_run_on_both_signatures(export):
    loaded = tf.saved_model.load(str(export))
    records = tf.data.TFRecordDataset(export / "assets.extra/tf_serving_warmup_requests")
    requests = [PredictionLog.FromString(record.numpy()).predict_log.request for record in records]
    signature_names = {request.model_spec.signature_name for request in requests}
    assert signature_names == {"serving_default", "segmenter"}
    for request in requests:
        inputs = {name: tf.make_ndarray(tensor) for name, tensor in request.inputs.items()}
        outputs = loaded.signatures[request.model_spec.signature_name](**inputs)
        assert len(outputs["fingerprint_bytes"]) == len(inputs["lengths"])


def test_encode_in_groups_trims_padding_and_restores_order():
    lengths, group_shapes = np.array([3, 2000, 5, 900, 4], np.int32), []

    def encode(group):
        group_shapes.append(tuple(group["form"].shape))
        return {"first": tf.strings.as_string(group["form"][:, 0])}

    inputs = {"lengths": tf.constant(lengths), "form": tf.constant(np.tile(lengths, (2500, 1)).T)}
    outputs = _encode_in_groups(encode, inputs, ["first"])
    assert list(map(int, outputs["first"].numpy())) == lengths.tolist()
    assert group_shapes == [(1, 2000), (3, 900), (1, 3)]
