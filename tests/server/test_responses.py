import tfparser
from tfparser.server.requests import ParseRequest
from tfparser.server.responses import create_result


def test_pattern_with_enhanced_edge_matches_shared_subject():
    parser = tfparser.load("en")
    pattern = "pattern { V [lemma=dance]; V -[E:nsubj]-> S }"
    request = ParseRequest(text="She sang and danced.", pattern=pattern, output_format="svg")
    documents = list(parser.pipe(request.read_documents(parser)))
    body = create_result(request, documents, parser, "en").body.decode()
    assert "<svg" in body and "<title>She sang and danced.</title>" in body
