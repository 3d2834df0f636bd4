import pytest

import tfparser
from tests.server.helpers import post_parse, run_server

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def post_search():
    with run_server({"en": tfparser.load("en")}) as url:
        yield lambda pattern, **fields: post_parse(url, pattern=pattern, **fields)


@pytest.mark.parametrize("output_format", ["json", "conllu", "html"])
def test_server_rejects_label_that_cannot_occur(post_search, output_format):
    response = post_search(
        "pattern { V -[dobj]-> O }", text="We ate it.", output_format=output_format
    )
    assert response.status == 400
    assert "Use `obj`" in response.json()["error"]


def test_server_reports_anchor_as_word_id_zero(post_search):
    response = post_search("pattern { H -[root]-> V }", text="We ate it.")
    assert response.json()["sentences"][0]["matches"] == [{"H": 0, "V": 2}]
