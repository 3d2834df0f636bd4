"""Runs TF Serving on loopback: the real program, or a fake that follows its documentation."""

import base64
import json
import re
import socket
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import grpc
import numpy as np
import tensorflow as tf
import urllib3
from google.protobuf import text_format
from tensorflow_serving.apis import predict_pb2, prediction_service_pb2_grpc
from tensorflow_serving.config.model_server_config_pb2 import ModelServerConfig

from tests.helpers import ROOT

BATCHING_CONFIG = ROOT / "export/batching.config"
GRPC_CODES = {
    400: grpc.StatusCode.INVALID_ARGUMENT,
    404: grpc.StatusCode.NOT_FOUND,
    429: grpc.StatusCode.RESOURCE_EXHAUSTED,
    500: grpc.StatusCode.INTERNAL,
    503: grpc.StatusCode.UNAVAILABLE,
    504: grpc.StatusCode.DEADLINE_EXCEEDED,
}
_saved_model_cache = {}  # by the export's config.json, which has its checksums; loading is slow


def find_free_port():
    """Returns a loopback port that is not in use."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class StatusError(Exception):
    """Makes the fake server respond with the HTTP `status` and `message`."""

    def __init__(self, status, message):
        super().__init__(message)
        self.status = status
        self.message = message


class FakeServer(AbstractContextManager):
    """Runs the SavedModels that `models.config` lists.

    Like a server that batches, it pads each input with its own first element and adds a row.

    Attributes:
        error_statuses: The HTTP statuses with which the next requests fail.
        requests: The inputs of each request received.
        gate: An event that blocks requests while it is clear.
        urls: The URL for each protocol.
    """

    def __init__(self, root):
        self.root = Path(root)
        self.error_statuses = []
        self.requests = []
        self.gate = threading.Event()
        self.gate.set()
        self._rest = ThreadingHTTPServer(("127.0.0.1", 0), _RestHandler)
        self._rest.predict = self.predict
        threading.Thread(target=self._rest.serve_forever, args=[0.01], daemon=True).start()
        self._grpc = grpc.server(ThreadPoolExecutor(2))
        servicer = _Servicer(self.predict)
        prediction_service_pb2_grpc.add_PredictionServiceServicer_to_server(servicer, self._grpc)
        self.urls = {
            "rest": f"http://127.0.0.1:{self._rest.server_port}",
            "grpc": f"grpc://127.0.0.1:{self._grpc.add_insecure_port('127.0.0.1:0')}",
        }
        self._grpc.start()

    def __exit__(self, *_):
        self.gate.set()
        self._rest.shutdown()
        self._rest.server_close()
        self._grpc.stop(0)

    def wait_for_versions(self, name, versions):
        """Checks that the model `name` has exactly `versions`. The fake loads them at once."""
        assert sorted(self._find_versions(name)) == versions

    def predict(self, name, version, signature, inputs):
        """Runs `signature` of the model `name` on `inputs`. A `version` of 0 means the latest."""
        self.requests.append(inputs)
        self.gate.wait()
        if self.error_statuses:
            raise StatusError(self.error_statuses.pop(0), "Injected error")
        directories = self._find_versions(name)
        if (directory := directories.get(version or max(directories, default=0))) is None:
            raise StatusError(404, f"Servable not found for request: Specific({name}, {version})")
        key = (directory / "assets.extra/tfparser/config.json").read_bytes()
        if key not in _saved_model_cache:
            _saved_model_cache[key] = tf.saved_model.load(str(directory))
        saved_model = _saved_model_cache[key]
        max_rows = int(re.search(r"max_batch_size \{ value: (\d+)", BATCHING_CONFIG.read_text())[1])
        row_count, *other_counts = {len(ids) for ids in inputs.values()}
        if other_counts or not 0 < row_count <= max_rows:
            raise StatusError(400, "Batching needs one size of dimension 0, within max_batch_size")
        try:
            padded = {key: tf.constant(_pad_like_batching(ids)) for key, ids in inputs.items()}
            outputs = saved_model.signatures[signature](**padded)
        except (KeyError, TypeError, tf.errors.InvalidArgumentError) as error:
            raise StatusError(400, str(error)) from None
        assert all(len(tensor) == row_count + 1 for tensor in outputs.values())
        return {key: tensor.numpy()[:row_count] for key, tensor in outputs.items()}

    def _find_versions(self, name):
        config = text_format.Parse((self.root / "models.config").read_text(), ModelServerConfig())
        for entry in config.model_config_list.config:
            if entry.name == name:
                paths = (self.root / Path(entry.base_path).relative_to("/models")).iterdir()
                versions = sorted((int(path.name), path) for path in paths if path.name.isdigit())
                return dict(versions[-(entry.model_version_policy.latest.num_versions or 1) :])
        return {}


def _pad_like_batching(ids):
    widths = [(0, 3 if axis == 1 else 0) for axis in range(ids.ndim)]
    ids = np.pad(ids, widths, constant_values=ids.flat[0])
    return np.concatenate([ids, ids[:1]])


class _Servicer(prediction_service_pb2_grpc.PredictionServiceServicer):
    def __init__(self, predict):
        self._predict = predict

    def Predict(self, request, context):
        spec = request.model_spec
        inputs = {key: tf.make_ndarray(tensor) for key, tensor in request.inputs.items()}
        try:
            outputs = self._predict(spec.name, spec.version.value, spec.signature_name, inputs)
        except StatusError as error:
            context.abort(GRPC_CODES[error.status], error.message)
        tensors = {key: tf.make_tensor_proto(values) for key, values in outputs.items()}
        return predict_pb2.PredictResponse(model_spec=spec, outputs=tensors)


class _RestHandler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        route = re.fullmatch(r"/v1/models/([^/:]+)(?:/versions/(\d+))?:predict", self.path)
        inputs = {key: np.array(values, np.int32) for key, values in request["inputs"].items()}
        signature = request.get("signature_name", "serving_default")
        try:
            outputs = self.server.predict(route[1], int(route[2] or 0), signature, inputs)
            columns = {key: _encode_json_output(key, values) for key, values in outputs.items()}
            status, body = 200, {"outputs": columns if len(columns) > 1 else columns.popitem()[1]}
        except StatusError as error:
            status, body = error.status, {"error": error.message}
        with suppress(ConnectionError):
            self.send_response(status)
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass


def _encode_json_output(name, values):
    if name.endswith("_bytes"):
        return [{"b64": base64.b64encode(value).decode()} for value in values]
    return values.tolist()


class RealServer(AbstractContextManager):
    """Runs `tensorflow_model_server`, with batching, on the exports in `root`."""

    def __init__(self, root):
        self.root = Path(root).resolve()
        config = self.root.parent / "local-models.config"
        config_text = (self.root / "models.config").read_text()
        config.write_text(config_text.replace('"/models/', f'"{self.root}/'))
        ports = {"port": find_free_port(), "rest_api_port": find_free_port()}
        flags = ports | {
            "model_config_file": config,
            "enable_batching": "true",
            "batching_parameters_file": BATCHING_CONFIG,
        }
        self.urls = {
            "rest": f"http://127.0.0.1:{ports['rest_api_port']}",
            "grpc": f"grpc://127.0.0.1:{ports['port']}",
        }
        self._process = subprocess.Popen(
            ["tensorflow_model_server", *(f"--{key}={value}" for key, value in flags.items())]
        )

    def __enter__(self):
        try:
            self.wait_for_versions("en", [1])
        except TimeoutError:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self._process.kill()
        self._process.wait()

    def wait_for_versions(self, name, versions):
        """Waits up to a minute until the model `name` has exactly `versions`."""
        for _ in range(240):
            with suppress(urllib3.exceptions.HTTPError, KeyError):
                url = f"{self.urls['rest']}/v1/models/{name}"
                statuses = urllib3.request("GET", url).json()["model_version_status"]
                loaded = [status for status in statuses if status["state"] == "AVAILABLE"]
                if sorted(int(status["version"]) for status in loaded) == versions:
                    return
            time.sleep(0.25)
        raise TimeoutError(f"{name} did not load the versions {versions} within 60 s.")
