import importlib.metadata
import re
import shutil
from pathlib import Path

import pytest

import tfparser
from tests.helpers import ROOT, TRAIN, format_conllu, run_program
from tests.inference.backends.model_servers import find_free_port
from tfparser import Sentence, ServerError, TfparserError, read_conllu
from tfparser.errors import ParameterError
from tfparser.inference.backends import signatures

pytestmark = pytest.mark.slow

TEXT = "The farmer can't see a boat. We left."

parametrize_protocol = pytest.mark.parametrize("protocol", ["rest", "grpc"])


@pytest.fixture(autouse=True)
def retry_delays(monkeypatch):
    """Records the client's delays instead of sleeping."""
    delays = []
    monkeypatch.setattr("tfparser.inference.backends.remote.sleep", delays.append)
    return delays


def get_confidences(parser):
    return [word.confidence for word in parser(TEXT)[0].words]


def publish_version(export, version):
    Path(shutil.copytree(export, "temporary")).rename(f"exports/en/{version}")


@parametrize_protocol
def test_client_matches_local_parses(server, protocol, parser):
    remote = tfparser.load("exports/en", server=server.urls[protocol])
    sentences = [*read_conllu(TRAIN)] * 5
    assert format_conllu(remote.pipe(sentences)) == format_conllu(parser.pipe(sentences))
    assert format_conllu(remote(TEXT)) == format_conllu(parser(TEXT))


@parametrize_protocol
def test_client_keeps_its_version_during_rollout(server, protocol, parser, retrained_export):
    old_client = tfparser.load("exports/en", server=server.urls[protocol])
    assert format_conllu(old_client(TEXT)) == format_conllu(parser(TEXT))
    publish_version(retrained_export, 2)
    server.wait_for_versions("en", [1, 2])
    new_client = tfparser.load("exports/en", server=server.urls[protocol])
    expected = pytest.approx(get_confidences(parser), abs=1e-5)
    assert get_confidences(old_client) == expected
    assert get_confidences(new_client) != expected

    publish_version(retrained_export, 3)
    server.wait_for_versions("en", [2, 3])
    with pytest.raises(ServerError, match="does not serve version 1 of 'en'"):
        old_client(TEXT)


@parametrize_protocol
def test_client_detects_other_weights_under_same_version(server, protocol, retrained_export):
    with pytest.raises(ServerError, match="other weights"):
        tfparser.load(retrained_export, server=server.urls[protocol])(TEXT)


@parametrize_protocol
def test_client_uses_name_instead_of_directory_name(
    server, protocol, export, run_cli, run_failing_command, parser
):
    shutil.copytree(export / "assets.extra", "other/1/assets.extra")
    command = ("parse", "--model=other", f"--server={server.urls[protocol]}", f"--text={TEXT}")
    assert "does not serve version 1 of 'other'. Check --name" in run_failing_command(*command)
    assert run_cli(*command, "--name=en") == format_conllu(parser(TEXT)).replace(
        "model = en", "model = other"
    )


@parametrize_protocol
def test_client_splits_requests_by_size_but_never_a_sentence(fake_server, protocol):
    remote = tfparser.load("exports/en", server=fake_server.urls[protocol])
    lengths = [1] * 100 + [99] * 70 + [4000]
    parsed = remote.pipe(Sentence.from_forms(["a"] * length) for length in lengths)
    assert list(map(len, parsed)) == lengths
    shapes = [inputs["form"].shape for inputs in fake_server.requests]
    assert shapes.pop() == (1, 4001)
    assert max(rows * width for rows, width in shapes) <= signatures.MAX_POSITIONS


@parametrize_protocol
@pytest.mark.parametrize("status", [429, 503])
def test_client_retries_busy_server_with_growing_delays(
    fake_server, protocol, status, retry_delays
):
    remote = tfparser.load("exports/en", server=fake_server.urls[protocol])
    fake_server.error_statuses += [status] * 4
    assert len(remote(TEXT)) == 2
    assert len(retry_delays) == 4
    assert retry_delays == sorted(retry_delays)
    fake_server.error_statuses += [status] * 6
    with pytest.raises(ServerError, match=r"busy, at attempt 5.*Injected error"):
        remote(TEXT)
    assert fake_server.error_statuses == [status]


@parametrize_protocol
@pytest.mark.parametrize(
    ("status", "message"),
    [(400, "status 400"), (404, "does not serve"), (500, "status 500"), (504, "in time")],
)
def test_client_reports_other_errors_without_retry(fake_server, protocol, status, message):
    fake_server.error_statuses.append(status)
    with pytest.raises(ServerError, match=message):
        tfparser.load("exports/en", server=fake_server.urls[protocol])(TEXT)
    assert len(fake_server.requests) == 1


@parametrize_protocol
def test_client_times_out_when_server_does_not_respond(fake_server, protocol):
    fake_server.gate.clear()
    with pytest.raises(ServerError, match=r"in time \(the timeout is 0.3 s"):
        tfparser.load("exports/en", server=fake_server.urls[protocol], timeout=0.3)(TEXT)


@pytest.mark.parametrize("scheme", ["http", "grpc"])
def test_parse_command_reports_unreachable_server(export, scheme, run_failing_command):
    url = f"{scheme}://127.0.0.1:{find_free_port()}"
    message = run_failing_command("parse", f"--model={export}", f"--server={url}", "--text=Hi")
    assert f"{url} is unreachable" in message


@pytest.mark.parametrize(
    "url", ["localhost:8501", "ftp://localhost", "http://", "http://localhost:x"]
)
def test_load_rejects_malformed_server_url(export, url):
    with pytest.raises(ParameterError, match="`server` must look like"):
        tfparser.load(export, server=url)


def test_documented_client_example_prints_parse(fake_server, parser, capsys):
    documentation = (ROOT / "docs/serving.md").read_text("utf-8")
    example = re.search(r"```python\n(.*?)```", documentation, re.DOTALL)[1]
    exec(example.replace("http://localhost:8501", fake_server.urls["rest"]), {})
    assert capsys.readouterr().out == format_conllu(parser("The farmer sees a boat.")) + "\n"


def test_load_requires_export_when_server_is_set(model):
    with pytest.raises(TfparserError, match="needs an export"):
        tfparser.load(model, server="http://127.0.0.1:1")


def test_rest_client_needs_only_listed_requirements(fake_server, parser):
    requirements = (ROOT / "export/client-requirements.txt").read_text()
    packages = re.findall(r"(?m)^\w[\w-]*", requirements)
    for package in packages:  # the loop appends the unconditional dependencies of each package
        for requirement in importlib.metadata.requires(package) or []:
            if "extra" not in requirement and ";" not in requirement:
                packages.append(re.match(r"[\w.-]+", requirement)[0])
    allowed_packages = {name.lower().replace("_", "-") for name in [*packages, "tfparser"]}
    blocked_modules = [
        module
        for module, distributions in importlib.metadata.packages_distributions().items()
        if not allowed_packages & {name.lower().replace("_", "-") for name in distributions}
    ]
    assert {"tensorflow", "keras", "grpc"} <= set(blocked_modules)
    script = f"""
import sys
sys.modules.update(dict.fromkeys(set({blocked_modules}) - set(sys.modules)))
from tfparser.cli.main import main
main()
"""
    flags = ["--model=exports/en", f"--server={fake_server.urls['rest']}", f"--text={TEXT}"]
    result = run_program("python", "-c", script, "parse", *flags)
    assert (result.returncode, result.stdout) == (0, format_conllu(parser(TEXT)))
