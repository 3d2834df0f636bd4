"""Installs the wheel as a user does, and runs the README's commands outside the checkout.

The test environment has extras and constraints, which can hide a broken release of a dependency.
The environments of this script have neither. It needs only the standard library.
"""

import json
import os
import re
import shlex
import shutil
import socket
import subprocess
import sys
import time
import urllib.request
from pathlib import Path
from tempfile import TemporaryDirectory

ROOT = Path(__file__).resolve().parent.parent
COMMAND_TIMEOUT = 900  # seconds
ENGLISH_TEXT, GERMAN_TEXT = "The man hit the ball.", "Der Mann schlug den Ball."
SHORT_TRAINING_FLAGS = ["--epochs=1", "--set=segmenter_epochs=1,epoch_words=0,grafting=0"]
SERVING_COMMANDS = ("export", "serve")  # these need the extra `serving`

GERMAN_ROOT = r"(?m)^# language = de$(?s:.*)^3\tschlug\tschlagen\tVERB\t.*\t0\troot\t"
ENGLISH_ROOT = r"(?m)^3\thit\thit\tVERB\t.*\t0\troot\t"
ANY_ROOT = r"(?m)^\d+\t.*\t0\troot\t"
# The first key that matches a command gives the pattern of its standard output.
EXPECTED_OUTPUTS = {
    f"parse .*{ENGLISH_TEXT}": ENGLISH_ROOT,
    f"parse .*({GERMAN_TEXT}|de-accurate)": GERMAN_ROOT,
    "parse": ANY_ROOT,
    "search": r"schlagen",
    "train": r"Saved\.",
    "evaluate": r"LAS\D+\d+\.\d+",
    "export": r"Exported \S+",
    "models": r"multi",
}


class Environment:
    """A new virtual environment, whose commands run in the current directory.

    Args:
        directory: Where to create the environment.
    """

    def __init__(self, directory: Path) -> None:
        subprocess.run([sys.executable, "-m", "venv", directory], check=True)
        self.bin_directory = directory / "bin"

    def run_command(self, *command: str | Path, expected_output: str = "") -> str:
        """Runs `command` and returns its standard output, which must match `expected_output`."""
        print("+", shlex.join(map(str, command)), flush=True)
        result = subprocess.run(
            [self.bin_directory / command[0], *command[1:]],
            capture_output=True,
            encoding="utf-8",
            timeout=COMMAND_TIMEOUT,
        )
        has_failed = result.returncode != 0 or "Traceback" in result.stderr
        if has_failed or not re.search(expected_output, result.stdout):
            sys.exit(
                f"{result.stdout}{result.stderr}\n"
                f"Expected exit status 0, no traceback, and output that matches "
                f"{expected_output!r}. Received: exit status {result.returncode}."
            )
        return result.stdout

    def install_packages(self, *arguments: str | Path) -> None:
        """Runs `pip install` with `arguments`."""
        self.run_command("pip", "install", "--no-compile", *arguments)


def read_code_blocks(language: str) -> list[str]:
    """Returns the README's code blocks that are marked as `language`."""
    readme = (ROOT / "README.md").read_text("utf-8")
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", readme)


def read_readme_commands() -> list[list[str]]:
    """Returns the arguments of each `tfparser` command in the README."""
    lines = "".join(read_code_blocks("sh")).replace("\\\n", " ").splitlines()
    commands = [shlex.split(line.removeprefix("python -m "), comments=True) for line in lines]
    return [command[1:] for command in commands if command[:1] == ["tfparser"]]


def build_wheel(environment: Environment) -> Path:
    """Builds the wheel from a copy of the sources, so that no stale `build/` can enter it."""
    shutil.copytree(ROOT / "tfparser", "source/tfparser")
    for filename in ("pyproject.toml", "setup.py", "README.md"):
        shutil.copy(ROOT / filename, "source")
    environment.run_command("pip", "wheel", "--no-deps", "--wheel-dir=dist", "./source")
    shutil.rmtree("source")
    (wheel,) = Path("dist").resolve().glob("*.whl")
    return wheel


def write_input_files() -> None:
    """Creates the files and the local treebanks that the README's commands read."""
    sample = ROOT / "tests/sample"
    for repository, name in (("UD_English-EWT", "en_ewt"), ("UD_Turkish-IMST", "tr_imst")):
        directory = Path("ud-treebanks-v2.16", repository)
        directory.mkdir(parents=True)
        for split in ("train", "dev"):
            shutil.copy(sample / f"{split}.conllu", directory / f"{name}-ud-{split}.conllu")
    shutil.copy(sample / "train.conllu", "mine.conllu")
    shutil.copy(sample / "dev.conllu", "held-out.conllu")
    Path("book.txt").write_text(f"{GERMAN_TEXT} Die Kinder haben das Spiel gewonnen.\n", "utf-8")
    os.environ["UD_DIR"] = str(Path("ud-treebanks-v2.16").resolve())
    os.environ["TFDS_DATA_DIR"] = str(Path("tfds").resolve())


def check_command(environment: Environment, arguments: list[str]) -> None:
    """Runs `tfparser` with `arguments`, and parses with the model if it trains one."""
    if arguments[0] == "serve":
        check_server(environment, arguments)
        return
    patterns = [
        value for key, value in EXPECTED_OUTPUTS.items() if re.match(key, " ".join(arguments))
    ]
    if not patterns:
        sys.exit(f"EXPECTED_OUTPUTS has no entry for the README's command {arguments}.")
    flags = SHORT_TRAINING_FLAGS if arguments[0] == "train" else []
    previous_models = set(Path().glob("models/*"))
    environment.run_command("tfparser", *arguments, *flags, expected_output=patterns[0])
    for model in set(Path().glob("models/*")) - previous_models:
        check_command(environment, ["parse", f"--model={model}", "--text=We left."])


def check_server(environment: Environment, arguments: list[str]) -> None:
    """Starts `tfparser` with `arguments` on a free loopback port, and requests one parse."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    print("+ tfparser", shlex.join(arguments), flush=True)
    request = urllib.request.Request(
        f"http://127.0.0.1:{port}/parse",
        json.dumps({"text": ENGLISH_TEXT, "output_format": "conllu"}).encode(),
        {"Content-Type": "application/json"},
    )
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    command = [str(environment.bin_directory / "tfparser"), *arguments, f"--port={port}"]
    with subprocess.Popen(command) as server:
        try:
            wait_for_port(server, port)
            with opener.open(request, timeout=COMMAND_TIMEOUT) as response:
                body = response.read().decode()
        finally:
            server.terminate()
    if not re.search(ANY_ROOT, body):
        sys.exit(f"Expected a tree in CoNLL-U from POST /parse. Received: {body!r}")


def wait_for_port(server: subprocess.Popen[bytes], port: int) -> None:
    """Returns when `port` accepts connections, and exits if `server` ends or times out first."""
    deadline = time.monotonic() + COMMAND_TIMEOUT
    while server.poll() is None and time.monotonic() < deadline:
        with socket.socket() as connection:
            if connection.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.2)
    sys.exit(f"The server did not open port {port}. Exit status: {server.returncode}.")


def check_readme(environment: Environment, wheel: Path) -> None:
    """Runs the README's examples. Installs the extra `serving` only after the other commands."""
    commands = read_readme_commands()
    if missing := {"parse", "train", "export"} - {arguments[0] for arguments in commands}:
        sys.exit(f"The README has no `sh` block with the commands {sorted(missing)}.")
    environment.run_command("python", "-m", "tfparser", "--version", expected_output=r"\d\.\d")
    for code in read_code_blocks("python"):
        environment.run_command("python", "-c", code, expected_output="hit")
    for arguments in commands:
        if arguments[0] not in SERVING_COMMANDS:
            check_command(environment, arguments)
    environment.install_packages(f"{wheel}[serving]")
    for arguments in commands:
        if arguments[0] in SERVING_COMMANDS:
            check_command(environment, arguments)


def main() -> None:
    os.environ.pop("PYTHONPATH", None)
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or every command would compile TensorFlow
    with TemporaryDirectory() as directory:
        os.chdir(directory)
        write_input_files()
        client = Environment(Path(directory, "client"))
        wheel = build_wheel(client)
        client.install_packages("--requirement", ROOT / "export/client-requirements.txt")
        client.install_packages("--no-deps", wheel)
        check_command(client, ["parse", f"--text={GERMAN_TEXT}"])
        check_command(client, ["search", "pattern { V -[obj]-> O }", "book.txt", "--count=V.lemma"])

        environment = Environment(Path(directory, "full"))
        environment.install_packages(wheel)
        check_readme(environment, wheel)
    print("A fresh installation runs the README's commands.")


if __name__ == "__main__":
    main()
