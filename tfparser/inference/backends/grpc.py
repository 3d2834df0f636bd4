"""Sends requests to TF Serving's gRPC API, whose official protos import TensorFlow."""

from http import HTTPStatus

import grpc
import tensorflow as tf
from tensorflow_serving.apis.predict_pb2 import PredictRequest
from tensorflow_serving.apis.prediction_service_pb2_grpc import PredictionServiceStub

from tfparser.inference.backends.signatures import PackedOutputs
from tfparser.inference.backends.transport import Endpoint, RequestFailure, Transport
from tfparser.preprocessing.batches import Arrays

_HTTP_STATUS_BY_CODE = {
    grpc.StatusCode.INVALID_ARGUMENT: HTTPStatus.BAD_REQUEST,
    grpc.StatusCode.FAILED_PRECONDITION: HTTPStatus.BAD_REQUEST,
    grpc.StatusCode.NOT_FOUND: HTTPStatus.NOT_FOUND,
    grpc.StatusCode.RESOURCE_EXHAUSTED: HTTPStatus.TOO_MANY_REQUESTS,
    grpc.StatusCode.UNAVAILABLE: HTTPStatus.SERVICE_UNAVAILABLE,
    grpc.StatusCode.DEADLINE_EXCEEDED: HTTPStatus.GATEWAY_TIMEOUT,
}
_CHANNEL_OPTIONS = [
    ("grpc.max_receive_message_length", -1),  # one sentence cannot be split, however long
    ("grpc.enable_http_proxy", 0),  # as with REST, requests go only to the host in the URL
]


def build_predict_request(model_name: str, signature: str, inputs: Arrays) -> PredictRequest:
    """Returns the request that runs `signature` of the model `model_name` on `inputs`."""
    return PredictRequest(
        model_spec={"name": model_name, "signature_name": signature},
        inputs={name: tf.make_tensor_proto(ids, tf.int32) for name, ids in inputs.items()},
    )


def create_grpc_transport(endpoint: Endpoint) -> Transport:
    """Returns a function that sends requests to `endpoint` over one unencrypted channel."""
    address = endpoint.url.partition("://")[2]
    stub = PredictionServiceStub(grpc.insecure_channel(address, _CHANNEL_OPTIONS))

    def send_request(signature: str, inputs: Arrays) -> PackedOutputs | RequestFailure:
        request = build_predict_request(endpoint.model_name, signature, inputs)
        request.model_spec.version.value = endpoint.version
        try:
            response = stub.Predict(request, timeout=endpoint.timeout)
        except grpc.RpcError as error:
            status = _HTTP_STATUS_BY_CODE.get(error.code(), HTTPStatus.INTERNAL_SERVER_ERROR)
            return RequestFailure(status, error.details() or "")
        return {name: tensor.string_val for name, tensor in response.outputs.items()}

    return send_request
