"""Tests scripts/venv.sh with fake interpreters, so that nothing is installed."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.helpers import ROOT

VERSION = (ROOT / ".python-version").read_text().strip()


@pytest.fixture(autouse=True)
def checkout(isolate_environment):
    """Copies the script, and creates a PATH whose `python3` has an unsupported version."""
    Path("scripts").mkdir()
    for filename in ("scripts/venv.sh", ".python-version", "pyproject.toml", "constraints.txt"):
        shutil.copy(ROOT / filename, filename)
    write_program("bin/python3", "echo 3.99")
    for program in ("bash", "cat", "cmp", "dirname", "tr", "uname"):
        Path("bin", program).symlink_to(shutil.which(program))


def write_program(path, body):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(f"#!/bin/sh\n{body}\n")
    Path(path).chmod(0o755)


def run_script(command, **variables):
    return subprocess.run(
        ["bash", "-euc", f"source scripts/venv.sh; {command}"],
        env={"PATH": str(Path("bin").resolve()), **variables},
        capture_output=True,
        text=True,
    )


def test_find_python_skips_python3_of_another_version():
    Path(f"bin/python{VERSION}").symlink_to(sys._base_executable)
    assert Path(run_script("find_python").stdout.strip()).samefile(sys._base_executable)


def test_find_python_asks_uv_when_path_has_no_interpreter():
    write_program("bin/uv", 'echo "$@"')
    assert f"--python {VERSION}" in run_script("find_python").stdout


def test_use_venv_without_interpreter_fails_and_keeps_existing_venv():
    write_program(".venv/bin/python", "echo 3.99")
    result = run_script("use_venv")
    assert result.returncode == 1
    assert f"requires Python {VERSION}" in result.stderr
    assert Path(".venv/bin/python").exists()


def test_use_venv_rebuilds_other_version_and_installs_once():
    write_program(".venv/bin/python", "echo 3.99")
    Path(".venv/stale").touch()
    record_pip = 'python() { echo "$@"; }'
    result = run_script(f"{record_pip}; use_venv dev; use_venv dev", PYTHON=sys.executable)
    assert result.returncode == 0, result.stderr
    assert not Path(".venv/stale").exists()
    (pip_arguments,) = result.stdout.splitlines()
    assert pip_arguments.endswith("--constraint constraints.txt --editable .[dev]")
