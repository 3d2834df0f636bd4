"""Tests that the package can be built and installed."""

import os
import shutil
import subprocess
import zipfile
from pathlib import Path

import pytest

from tests.helpers import ROOT, run_program

pytestmark = pytest.mark.slow

PIP = ("python", "-m", "pip", "--quiet", "--disable-pip-version-check")
OFFLINE = ("--no-deps", "--no-build-isolation", "--no-index")


@pytest.fixture
def checkout(tmp_path):
    """A copy of the project, so that building leaves nothing behind in the real one.

    Its only bundled model is `en`, since one pattern packages them all and compression is slow.
    """
    ignored = shutil.ignore_patterns(
        ".*", "runs", "models", "build", "*.egg-info", "__pycache__", "node_modules", "bundled"
    )
    directory = shutil.copytree(ROOT, tmp_path / "checkout", symlinks=True, ignore=ignored)
    shutil.copytree(ROOT / "tfparser/bundled/en", directory / "tfparser/bundled/en")
    return directory


def assert_works_when_installed(requirement):
    result = run_program(*PIP, "install", *OFFLINE, "--target=site", requirement)
    assert result.returncode == 0, result.stderr
    script = "import tfparser.cli.main as m; print(m.__file__); m.main(['treebanks', '--lang=af'])"
    script += "; m.main(['parse', '--text=Dogs bark.', '--output_format=html'])"
    output = run_program("python", "-c", script, env=os.environ | {"PYTHONPATH": "site"}).stdout
    assert output.startswith(str(Path("site").resolve()))
    assert "af_afribooms" in output and "nsubj" in output


def test_wheel_contains_only_package_and_runs(checkout):
    result = run_program(*PIP, "wheel", *OFFLINE, checkout)
    assert result.returncode == 0, result.stderr
    (wheel,) = Path().glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        names = {name for name in archive.namelist() if ".dist-info/" not in name}
    assert {name.partition("/")[0] for name in names} == {"tfparser"}
    assert names >= {path.relative_to(ROOT).as_posix() for path in ROOT.glob("tfparser/**/*.py")}
    assert_works_when_installed(wheel)


def test_package_installs_from_git_url(checkout):
    git = ["git", "-C", checkout, "-c", "user.name=test", "-c", "user.email=test@example.com"]
    for command in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Copy"]):
        subprocess.run([*git, *command], check=True, capture_output=True)
    assert_works_when_installed(f"git+{checkout.as_uri()}")
