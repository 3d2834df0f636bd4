import json
import os
import re
import subprocess
from pathlib import Path

import pytest
import yaml
from google.protobuf import (
    descriptor_pb2,
    descriptor_pool,
    message_factory,
    text_format,
    wrappers_pb2,
)
from tensorflow_serving.config.model_server_config_pb2 import ModelServerConfig

from tests.helpers import ROOT
from tfparser.cli.arguments import convert_to_literals
from tfparser.cli.serve import serve
from tfparser.inference.backends import signatures

pytestmark = pytest.mark.slow  # the protos import TensorFlow


def read_export_file(name):
    return (ROOT / "export" / name).read_text()


def create_batching_parameters():
    """Returns a copy of TF Serving's BatchingParameters, which its Python package lacks."""
    file = descriptor_pb2.FileDescriptorProto(name="batching.proto")
    file.dependency.append(wrappers_pb2.DESCRIPTOR.name)
    fields = file.message_type.add(name="BatchingParameters").field
    integer_fields = [
        "max_batch_size",
        "batch_timeout_micros",
        "max_enqueued_batches",
        "num_batch_threads",
    ]
    for number, name in enumerate(integer_fields, 1):
        fields.add(name=name, number=number, type_name=".google.protobuf.Int64Value")
    fields.add(name="pad_variable_length_inputs", number=7, type="TYPE_BOOL")
    descriptor = descriptor_pool.Default().AddSerializedFile(file.SerializeToString())
    return message_factory.GetMessageClass(descriptor.message_types_by_name["BatchingParameters"])()


def test_serving_configs_parse_as_protos(export):
    assert read_export_file("models.config") == (export.parent.parent / "models.config").read_text()
    (model,) = text_format.Parse(
        read_export_file("models.config"), ModelServerConfig()
    ).model_config_list.config
    assert (model.name, model.model_version_policy.latest.num_versions) == ("en", 2)
    batching = text_format.Parse(read_export_file("batching.config"), create_batching_parameters())
    assert batching.pad_variable_length_inputs
    assert batching.max_batch_size.value >= signatures.MAX_ROWS


def test_compose_publishes_on_loopback_and_builds_existing_stages():
    services = yaml.safe_load(read_export_file("compose.yaml"))["services"].values()
    assert {port.split(":")[0] for service in services for port in service["ports"]} == {
        "127.0.0.1"
    }
    stages = re.findall(r"(?m)^FROM .* AS (\w+)", read_export_file("Dockerfile"))
    assert [service["build"]["target"] for service in services] == stages
    copied_paths = [
        name
        for line in re.findall(r"(?m)^COPY (.*) \S+", read_export_file("Dockerfile"))
        for name in line.split()
    ]
    assert all((ROOT / name).exists() for name in copied_paths)
    assert set(copied_paths) == set(
        re.findall(r"!(.*)", read_export_file("Dockerfile.dockerignore"))
    )


def test_containers_have_probes_and_pass_valid_serve_flags():
    deployment, *_ = yaml.safe_load_all(read_export_file("kubernetes.yaml"))
    containers = deployment["spec"]["template"]["spec"]["containers"]
    assert deployment["spec"]["replicas"] > 1
    assert all({"readinessProbe", "livenessProbe"} <= set(container) for container in containers)
    _, _, *entrypoint_flags = json.loads(
        re.search(r'ENTRYPOINT (\["tfparser".*)', read_export_file("Dockerfile"))[1]
    )
    compose = yaml.safe_load(read_export_file("compose.yaml"))["services"]["front"]["command"]
    for flags in (containers[1]["args"], compose):
        assert len(convert_to_literals(serve, entrypoint_flags + flags)) == 3


def test_kubernetes_volume_is_shareable_and_encoder_platform_is_consistent():
    deployment, _, claim = yaml.safe_load_all(read_export_file("kubernetes.yaml"))
    pod = deployment["spec"]["template"]["spec"]
    assert pod["volumes"][0]["persistentVolumeClaim"]["claimName"] == claim["metadata"]["name"]
    assert all(mode.endswith("Many") for mode in claim["spec"]["accessModes"])
    platform = f"linux/{pod['nodeSelector']['kubernetes.io/arch']}"
    assert f"--platform={platform} tensorflow/serving" in read_export_file("Dockerfile")
    assert (
        yaml.safe_load(read_export_file("compose.yaml"))["services"]["encoder"]["platform"]
        == platform
    )


def test_encoder_script_forwards_sigterm():
    (fake_executable := Path("tensorflow_model_server")).write_text(
        "#!/bin/sh\ntrap 'echo stopped; exit' TERM\nsleep 0.5\necho started\n"
        "for _ in $(seq 200); do sleep 0.1; done\n"
    )
    fake_executable.chmod(0o755)
    environment = {"PATH": f"{Path.cwd()}:{os.environ['PATH']}"}
    command = ["bash", ROOT / "export/encoder.sh"]
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout.readline() == "started\n"
        process.terminate()
        assert (process.stdout.read(), process.wait()) == ("stopped\n", 0)
