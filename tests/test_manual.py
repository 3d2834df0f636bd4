"""Runs the examples of the documentation on a few sentences, with zero training epochs.

The server tests run the examples that need a server; test_recipes.py runs the recipes.
"""

import gzip
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.accurate.backbones import create_backbone_config, write_backbone
from tests.helpers import DEV, ROOT, TRAIN
from tfparser.cli.arguments import convert_to_literals
from tfparser.cli.main import load_command
from tfparser.config.overrides import ConfigOverrides
from tfparser.treebanks.catalogue import load_catalogue

PAGES = {
    path.name: path.read_text("utf-8") for path in [ROOT / "README.md", *ROOT.glob("docs/*.md")]
}
# These install, build images or talk to a server; `tfds` is run in treebanks/.
OTHER_PROGRAMS = ("pip ", "docker ", "curl ", "tfds ", "scripts/", ".ci/", "export TF_CONFIG")
EXPECTED_OUTPUTS = {
    "train": "Saved.",
    "check": "No errors.",
    "parse": "root",
    "evaluate": "LAS",
    "export": "Exported",
    "serve": "Serving",
    "search": "\t",
    "models": "LAS",
    "corpus": "Documents parsed into",
}
SEPARATELY_TESTED_PAGES = ("recipes.md", "keras.md", "keras-transfer.md")
TREEBANKS = ("en_ewt", "tr_imst", "fr_sequoia", "af_afribooms")


def extract_examples(page):
    """Yields the language and code of each Python block and shell command of `page`."""
    for language, code in re.findall(r"(?ms)^```(sh|python)\n(.*?)^```", page):
        if language == "python":
            if "server=" not in code:
                yield language, code
        else:
            lines = code.replace("\\\n", " ").splitlines()
            yield from ((language, line) for line in lines if not line.startswith(OTHER_PROGRAMS))


def find_written_models(text):
    """Returns the model directories that the examples in `text` write."""
    return set(re.findall(r"""(?:out="?|writes )(models/[\w-]+)""", text))


@pytest.fixture
def user_directory(monkeypatch, tiny_multi):
    for name in TREEBANKS:
        directory = Path("ud-treebanks-v2.16", load_catalogue()[name].repository)
        directory.mkdir(parents=True)
        shutil.copy(TRAIN, directory / f"{name}-ud-train.conllu")
    monkeypatch.setenv("UD_DIR", "ud-treebanks-v2.16")
    for name in ("held-out", "gold", "parsed", "tagged"):
        shutil.copy(DEV, f"{name}.conllu")
    Path("mine.conllu").write_text(re.sub(r"(?m)^(\d+\t)(?=\w)", r"\1x", TRAIN.read_text("utf-8")))
    for name in ("book.txt", "new.txt"):
        Path(name).write_text("The farmer sees a boat.")
    Path("words.tsv").write_text("geese\tgoose\tNOUN\n")
    Path("news").mkdir()
    Path("news/1.jsonl.gz").write_bytes(gzip.compress(json.dumps({"text": "We left."}).encode()))

    backbone = write_backbone(Path("my-encoder"))

    def build_untrained_config(
        overrides, source=None, recipe=None, build=ConfigOverrides.build_config
    ):
        config = build(overrides, source, recipe)
        small_settings = {} if source else {"shared_lstm_dims": (8,), "parser_lstm_dims": ()}
        if config.has_backbone and not source:
            small_settings = create_backbone_config(backbone)
        return config.replace_values(
            small_settings | {"epochs": 0, "segmenter_epochs": 0, "grafting": 0}
        )

    monkeypatch.setattr(ConfigOverrides, "build_config", build_untrained_config)
    monkeypatch.setattr("tfparser.cli.serve._DEFAULT_PORT", 0)
    monkeypatch.setattr("tfparser.server.monitoring.log_to_stderr", lambda: None)
    for method in ("Server.run", "Config.configure_logging"):
        monkeypatch.setattr(f"uvicorn.{method}", lambda *_: None)


@pytest.mark.parametrize("name", PAGES)
def test_page_links_have_existing_targets(name):
    directory = ROOT if name == "README.md" else ROOT / "docs"
    for file, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", PAGES[name]):
        target = directory / (file or name)
        assert target.exists()
        if anchor:
            titles = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8").lower())
            assert anchor in [re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in titles]


@pytest.mark.parametrize(
    "name",
    [
        name
        for name, page in PAGES.items()
        if any(extract_examples(page)) and name not in SEPARATELY_TESTED_PAGES
    ],
)
def test_page_examples_run_in_order(name, user_directory, model, run_cli):
    examples = list(extract_examples(PAGES[name]))
    page_code = "\n".join(code for _, code in examples)
    # Only models that the page does not write are provided. An example fails if it precedes the one
    # on its page that writes its model.
    provided_models = set(re.findall(r"models/[\w-]+", page_code)) - find_written_models(page_code)
    for directory in provided_models:
        shutil.copytree(model, directory)
    for language, code in examples:
        if language == "python":
            exec(code, {})
        elif "|" in code:
            path = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
            assert subprocess.check_output(code, shell=True, env=os.environ | path)
        else:
            arguments = shlex.split(code.removeprefix("python -m "), comments=True)
            assert arguments[0] == "tfparser"
            if "://" in code:
                # It raises an error for an unknown flag.
                convert_to_literals(load_command(arguments[1]), arguments[2:])
            else:
                output = run_cli(*arguments[1:])
                if output_match := re.search(r"--output=(\S+)", code):
                    output = Path(output_match[1]).read_text("utf-8")
                assert EXPECTED_OUTPUTS[arguments[1]] in output + run_cli.stderr * (
                    arguments[1] == "serve"
                )
