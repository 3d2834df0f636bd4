import markdown_it
import pytest

from tests.helpers import create_tiny_config
from tfparser.storage.model_card import append_user_notes, render_model_card
from tfparser.storage.provenance import Provenance

TREEBANK = {"treebank": "xx_a", "release": "2.16", "licence": "CC BY 4.0", "contributors": ["A, B"]}


def render_card(*sources, lang="xx", **scores):
    return render_model_card(
        create_tiny_config(), ["upos"], Provenance("1.0", [lang], list(sources), **scores)
    )


def test_model_card_lists_sources_licence_and_scores():
    text = render_card(TREEBANK, dev_scores={"gold words": {"LAS": 80}, "raw text": {}})
    assert "xx_a of [Universal Dependencies 2.16]" in text and "Annotated by A, B." in text
    assert "CC BY 4.0, as its data." in text
    assert "gold words: LAS 80.00" in text and "raw text:" not in text
    assert "holds words of the training text" in text


def test_model_card_claims_no_licence_for_mixed_or_unknown_sources():
    for other in ({"file": "mine.conllu", "licence": None}, TREEBANK | {"licence": "GPL"}):
        assert "as its data" not in render_card(TREEBANK, other)


def test_model_card_escapes_markup_in_names():
    name = "<img src=x> [a](b) *c* _d_\n# e"
    html = markdown_it.MarkdownIt().render(render_card({"file": name, "licence": None}, lang=name))
    assert html.count("&lt;img src=x&gt; [a](b) *c* _d_ # e") == 2


@pytest.mark.slow
def test_train_writes_model_card(model, tagged_model):
    assert "reads raw text or words" in (model / "README.md").read_text()
    assert "their UPOS, and predicts HEAD, DEPREL." in (tagged_model / "README.md").read_text()


def test_append_user_notes_keeps_only_edited_lines():
    actual = append_user_notes("new\n", "first\nnote\nsecond\n", "first\nsecond\n")
    assert actual == "new\n\n## Notes\n\nnote\n"
