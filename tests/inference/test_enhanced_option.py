"""Tests the option `enhanced` of `load`."""

import pickle
from pathlib import Path

import pytest

import tfparser
from tests.helpers import assert_valid, format_block, format_conllu, parse_sentences

TEXT = "She sang and danced."
# The model would not predict this tree, in which the object is a subject.
TREE = format_block("sang/0/root/VERB and/3/cc/CCONJ danced/1/conj/VERB songs/1/nsubj/NOUN")


def get_deps(sentence):
    return [word.deps for word in sentence.words]


def test_enhanced_option_fills_deps_after_pickling():
    document = pickle.loads(pickle.dumps(tfparser.load(enhanced=True)))(TEXT)
    assert get_deps(document[0])[0] == "2:nsubj|4:nsubj"
    assert_valid(format_conllu(document))


def test_deps_stay_blank_by_default():
    assert set(get_deps(tfparser.load("en")(TEXT)[0])) == {"_"}


@pytest.mark.parametrize("model", ["auto", "en"])
def test_enhanced_option_uses_preserved_tree(run_cli, model):
    Path("in.conllu").write_text(TREE)
    output = run_cli("parse", "in.conllu", "--keep=annotated", "--enhanced", f"--model={model}")
    assert get_deps(parse_sentences(output)[0])[3] == "1:nsubj|3:nsubj"


def test_enhanced_option_accepts_preserved_tree_in_unsupported_language():
    tree = format_block("Το/2/det/DET παιδί/3/nsubj/NOUN τραγουδάει/0/root/VERB")
    (sentence,) = tfparser.load(enhanced=True).pipe(parse_sentences(tree), keep="annotated")
    assert get_deps(sentence) == ["2:det", "3:nsubj", "0:root"]


def test_corpus_accepts_enhanced_flag(run_cli):
    Path("in.txt").write_text(TEXT)
    run_cli("corpus", "in.txt", "--out=out", "--model=en", "--enhanced")
    (path,) = Path("out").glob("*.conllu")
    assert "2:nsubj|4:nsubj" in path.read_text()
