import re
import subprocess
import sys

import pytest
import urllib3

from tests.helpers import ROOT
from tests.server.helpers import TEXT, post_parse
from tfparser.storage.bundled_models import BUNDLED_DIRECTORY, list_bundled_names

pytestmark = pytest.mark.slow


def test_serve_runs_documented_examples_and_logs_each_once_without_text(fake_server):
    flags = ["--model=exports/en", f"--server={fake_server.urls['rest']}", "--port=0"]
    command = [sys.executable, "-m", "tfparser", "serve", *flags]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            url = re.fullmatch(
                r"Serving en at (http://127.0.0.1:\d+)\n", process.stderr.readline()
            )[1]
            documentation = (ROOT / "docs/serving.md").read_text("utf-8")
            examples = re.findall(r"(?m)^curl (?:.*\\\n)*.*", documentation)
            assert len(examples) >= 2
            for example in examples:
                local_command = (
                    example.replace("http://localhost:8000", url) + " --fail --noproxy '*'"
                )
                assert "boat" in subprocess.check_output(local_command, shell=True, text=True)
            fake_server.error_statuses.append(500)
            assert post_parse(url, text="my secret").status == 502
            urllib3.request("GET", f"{url}/parse?text=secret")
        finally:
            process.terminate()
        log = process.stderr.read()
    assert "status 500" in log and "secret" not in log and "boat" not in log
    assert len(re.findall(r"POST /parse 200 model=en bytes=\d+ ms=", log)) == len(examples)


def test_serve_rejects_used_port_and_duplicate_model_name(model, url, run_failing_command):
    port = url.rpartition(":")[2]
    assert "Check --host and --port" in run_failing_command(
        "serve", f"--model={model}", f"--port={port}"
    )
    assert "same directory name" in run_failing_command("serve", f"--model={model},elsewhere/en")


def test_serve_accepts_every_bundled_model_by_default():
    command = [sys.executable, "-m", "tfparser", "serve", "--port=0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            url = process.stderr.readline().split()[-1]
            assert post_parse(url, text=TEXT, model="fr").json()["model"] == "fr"
            assert post_parse(url, text=TEXT, model=str(BUNDLED_DIRECTORY / "fr")).status == 404
            listed_names = urllib3.request("GET", f"{url}/health").json()["models"]
            assert listed_names[0] == "auto" and {*list_bundled_names(), "de-accurate"} < {
                *listed_names
            }
        finally:
            process.terminate()


def test_serve_continues_when_stderr_pipe_is_full(model):
    command = [sys.executable, "-m", "tfparser", "serve", f"--model={model}", "--port=0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            url = process.stderr.readline().split()[-1]
            responses = (urllib3.request("GET", f"{url}/x", timeout=20) for _ in range(1500))
            assert {response.status for response in responses} == {
                404
            }  # more lines than a pipe holds
        finally:
            process.kill()
