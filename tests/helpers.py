"""Sample data, CoNLL-U builders and assertions that all tests share."""

import io
import os
import subprocess
import sys
import zipfile
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import strategies as st

from tfparser.config.keys import Config
from tfparser.inference.language_router import ConstantRouter
from tfparser.text.conllu_parser import parse_conllu

ROOT = Path(__file__).parent.parent
TRAIN = ROOT / "tests/sample/train.conllu"
DEV = ROOT / "tests/sample/dev.conllu"

TINY = {
    "form_dim": 16,
    "tag_dim": 4,
    "character_dim": 8,
    "spelling_dim": 16,
    "shared_lstm_dims": (24,),
    "parser_lstm_dims": (),
    "tagger_dim": 32,
    "arc_dims": (32,),
    "label_dims": (32,),
    "head_selection_dim": 8,
    "segmenter_dim": 24,
    "batch_words": 60,
    "grafting": 0,
    "epoch_words": 0,
}
# `epochs=0` alone would still trace and train the segmenter.
NO_EPOCHS = {"epochs": 0, "segmenter_epochs": 0}
# For tests that depend on no particular layer, since tracing time grows with the layer count.
FEWEST_LAYERS = {"inputs": ("form",), "tags": ("upos",), "head_selection_dim": 0}


def create_tiny_config(**changes):
    """Returns the config of a network that trains in seconds, with `changes` applied."""
    return Config().replace_values(TINY | changes)


def format_tiny_settings(**changes):
    """Returns the values of `create_tiny_config(**changes)` as an argument of --set."""
    settings = []
    for key, value in (TINY | changes).items():
        elements = value if isinstance(value, tuple) else (value,)
        settings.append(f"{key}={','.join(map(str, elements))}")
    return ",".join(settings)


def format_row(
    id, form="w", head="_", deprel="_", lemma="_", upos="_", xpos="_", feats="_", misc="_"
):
    """Returns one line of CoNLL-U."""
    return f"{id}\t{form}\t{lemma}\t{upos}\t{xpos}\t{feats}\t{head}\t{deprel}\t_\t{misc}\n"


def format_block(spec):
    """Returns one CoNLL-U sentence.

    `spec` has a `form/head/deprel/upos` item for each word, and `2-3:form` for a multiword token.
    """
    lines, word_count = [], 0
    for item in spec.split():
        if item[0].isdigit() and ":" in item.split("/")[0]:
            lines.append(format_row(*item.split(":")))
        else:
            word_count += 1
            form, head, deprel, upos = [*item.split("/"), "_", "_", "_"][:4]
            lines.append(format_row(word_count, form, head, deprel, upos=upos))
    return "".join(lines) + "\n"


def parse_sentences(text):
    """Returns the sentences of the CoNLL-U `text`."""
    return list(parse_conllu(io.StringIO(text), "in.conllu"))


def read_stored_text(model_directory):
    """Returns the JSON texts of a model: first its vocabularies, then its archived tables."""
    texts = [(model_directory / "vocabularies.json").read_text("utf-8")]
    for path in model_directory.glob("tables.zip"):
        with zipfile.ZipFile(path) as archive:
            texts += [archive.read(name).decode() for name in archive.namelist()]
    return texts


def format_conllu(sentences):
    """Returns the CoNLL-U of `sentences`."""
    return "".join(sentence.to_conllu() for sentence in sentences)


def assert_tree(heads):
    """Asserts that `heads` form a tree with one root. `heads[i]` is the head of word i + 1."""
    heads = list(heads)
    assert heads.count(0) == 1
    assert all(0 <= head <= len(heads) for head in heads)
    reached = {0}
    for word in range(1, len(heads) + 1):
        path = set()
        while word not in reached:
            assert word not in path, f"Word {word} is on a cycle."
            path.add(word)
            word = heads[word - 1]
        reached |= path


def assert_parsed(sentence):
    """Asserts that `sentence` has a tree, and a relation for each word."""
    assert_tree(word.head for word in sentence.words)
    assert all((word.deprel == "root") == (word.head == 0) for word in sentence.words)
    assert all(word.deprel != "_" for word in sentence.words)


@st.composite
def generate_trees(draw, max_words=12):
    """Draws a tree of up to `max_words` words, as a list of heads whose entry 0 is unused."""
    order = draw(st.permutations(range(1, draw(st.integers(1, max_words)) + 1)))
    heads = [-1] + [0] * len(order)
    for index, word in enumerate(order[1:], 1):
        heads[word] = order[draw(st.integers(0, index - 1))]
    return heads


def get_real_data_path(relative_path):
    """Resolves `relative_path` against the parent of $UD_DIR. Skips the test if it is absent."""
    if "REAL_UD_DIR" not in os.environ:
        pytest.skip("needs UD_DIR")
    path = Path(os.environ["REAL_UD_DIR"]).resolve().parent / relative_path
    if not path.exists():
        pytest.skip(f"needs {relative_path} beside UD_DIR")
    return path


def run_program(*command, **options):
    """Runs `command`, whose program is in this Python environment, and captures its output."""
    program = Path(sys.executable).parent / command[0]
    arguments = [program, *map(str, command[1:])]
    return subprocess.run(arguments, capture_output=True, encoding="utf-8", timeout=600, **options)


def assert_valid(text):
    """Asserts that the CoNLL-U `text` passes level 2 of the UD validator."""
    result = run_program("udvalidate", "--lang", "ud", "--level", "2", "-", input=text)
    assert "*** PASSED ***" in result.stderr, result.stderr


def replace_pipeline(parser, **changes):
    """Returns a copy of `parser` whose pipeline has other fields, such as a fake `backend`."""
    return replace(parser, router=ConstantRouter(replace(parser.pipeline, **changes)))


def get_rows(sentences):
    """Returns the annotation of the sentences without their comments, which name the model."""
    return [sentence.get_rows() for sentence in sentences]
