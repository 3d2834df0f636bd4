import json
from concurrent.futures import ThreadPoolExecutor

import pytest
import urllib3

import tfparser
from tests.helpers import DEV, assert_valid, format_block, format_conllu
from tests.server.helpers import JSON_HEADERS, TEXT, post_parse, run_server, wait_until
from tfparser import read_conllu
from tfparser.api import open_model
from tfparser.server.responses import ParseResponse

pytestmark = pytest.mark.slow


def test_parse_matches_command_line_output(url, model, tagged_model, run_cli):
    for output_format in ("conllu", "html", "tree"):
        flags = (f"--text={TEXT}", "--precision=float32", f"--output_format={output_format}")
        expected = run_cli("parse", f"--model={model}", *flags)
        assert post_parse(url, text=TEXT, output_format=output_format).data.decode() == expected
    response = post_parse(
        url,
        conllu="\ufeff" + DEV.read_text().replace("\n", "\r\n"),
        model="tagged",
        output_format="conllu",
    )
    assert response.data.decode() == format_conllu(
        tfparser.load(tagged_model).pipe(read_conllu(DEV))
    )
    expected = json.loads(run_cli("parse", f"--model={model}", *flags[:2], "--output_format=json"))
    version = open_model(model).compute_fingerprint()[:12]
    assert post_parse(url, text=TEXT).json() == {"model": "en", "model_version": version} | expected
    assert post_parse(url, text=" ").json()["sentences"] == []
    assert post_parse(url, text=" ", output_format="csv").headers["X-Model-Version"] == version


def test_parse_supports_texts_keep_and_pattern(url, parser):
    texts = [TEXT, "", "We left."]
    response = ParseResponse.model_validate(post_parse(url, texts=texts).json())
    assert [len(document.sentences) for document in response.documents] == [2, 0, 1]
    assert response.documents[2].sentences[0].words[0].start == 0
    assert_valid(post_parse(url, texts=texts, output_format="conllu").data.decode())
    annotated = format_block("We/0/root left/1/vocative")
    assert (
        post_parse(url, conllu=annotated, keep="annotated", output_format="conllu").data.decode()
        == annotated
    )
    assert post_parse(url, conllu=annotated, output_format="conllu").data.decode() != annotated
    (sentence,) = post_parse(url, text=TEXT, pattern="pattern { V -[obj]-> O }").json()["sentences"]
    assert [sentence["words"][match["O"] - 1]["form"] for match in sentence["matches"]] == ["boat"]
    assert "column 1" in post_parse(url, text=TEXT, pattern="x").json()["error"]


def test_parse_sends_large_request_to_worker_process(blocked_server, parser):
    url = blocked_server.url  # only the worker's copy of the encoder can respond
    text = f"{TEXT}\n\n" * 400
    assert post_parse(url, text=text, output_format="conllu").data.decode() == format_conllu(
        parser(text)
    )
    assert "line 1" in post_parse(url, conllu=text).json()["error"] and not blocked_server.requests


def test_metrics_count_requests_without_user_text(parser):
    with run_server({"en": parser}) as url:
        post_parse(url, text="Hi")
        post_parse(url, text="Hi", model="secret")
        urllib3.request("GET", f"{url}/secret")
        metrics = urllib3.request("GET", f"{url}/metrics").data.decode()
    assert 'tfparser_requests_total{model="en",route="/parse",status="200"} 1.0' in metrics
    assert (
        'tfparser_request_seconds_count{route="/parse"} 2.0' in metrics and "secret" not in metrics
    )


def test_cors_allows_only_listed_origins(url, parser, model, run_failing_command):
    def is_allowed(url, origin):
        headers = {"Origin": origin, "Access-Control-Request-Method": "POST"}
        headers["Access-Control-Request-Headers"] = "content-type"
        response = urllib3.request("OPTIONS", f"{url}/parse", headers=headers)
        return response.status == 200 and response.headers["Access-Control-Allow-Origin"] == origin

    with run_server({"en": parser}, ["https://a.example/"]) as cors_url:
        assert is_allowed(cors_url, "https://a.example") and not is_allowed(
            cors_url, "https://b.example"
        )
    assert not is_allowed(url, "https://a.example")
    assert (
        "--cors requires origins such as https://example.org. Received: '*'"
        in run_failing_command("serve", f"--model={model}", "--port=0", "--cors=*")
    )


@pytest.mark.parametrize("protocol", ["rest", "grpc"])
def test_health_returns_503_while_tf_serving_is_down(fake_server, protocol):
    with run_server({"en": tfparser.load("exports/en", server=fake_server.urls[protocol])}) as url:

        def get_status():
            return urllib3.request("GET", f"{url}/health", retries=False).status

        assert get_status() == 200
        fake_server.error_statuses += [503] * 10_000
        wait_until(lambda: get_status() == 503)
        fake_server.error_statuses.clear()
        wait_until(lambda: get_status() == 200)


def test_parse_preserves_input_tokens(url):
    tokens = [["New York", "can't"], ["#", "_"]]
    sentences = post_parse(url, tokens=tokens).json()["sentences"]
    assert [[word["form"] for word in sentence["words"]] for sentence in sentences] == tokens
    assert_valid(post_parse(url, tokens=tokens[:1], output_format="conllu").data.decode())


@pytest.mark.parametrize(
    ("body", "status", "message"),
    [
        ({}, 400, "exactly one of"),
        ({"text": "a", "tokens": [["a"]]}, 400, "exactly one of"),
        ({"txt": "a"}, 400, "'txt': Extra inputs"),
        ({"text": 2.1}, 400, "valid string"),
        ({"text": "\ud800"}, 400, "valid string"),
        ({"text": "a\0"}, 400, "NUL"),
        ({"text": format_block("a b")}, 400, "Send it as `conllu`"),
        ({"tokens": ["flat"]}, 400, "valid list"),
        ({"tokens": [[]]}, 400, "at least 1 item"),
        ({"tokens": [["a\tb"]]}, 400, "whitespace"),
        ({"tokens": [["a\n"]]}, 400, "whitespace"),
        ({"conllu": "1\ta\n"}, 400, "conllu, line 1"),
        ({"text": "a", "model": "eng"}, 404, "Did you mean 'en'"),
        ({"text": "a", "model": "tagged"}, 400, "cannot parse `text`"),
        ({"tokens": [["a"]], "model": "tagged"}, 400, "has no UPOS"),
    ],
)
def test_parse_describes_invalid_input_without_flags(url, body, status, message):
    response = post_parse(url, **body)
    assert response.status == status
    assert message in response.json()["error"]
    assert "--" not in response.json()["error"]


@pytest.mark.parametrize(
    ("body", "headers"),
    [("{", JSON_HEADERS), ("[]", JSON_HEADERS), ('{"text": "a"}', {"Content-Type": "text/plain"})],
)
def test_parse_rejects_body_that_is_not_json_object(url, body, headers):
    response = urllib3.request("POST", f"{url}/parse", body=body, headers=headers)
    assert response.status == 400 and "Send a JSON object" in response.json()["error"]


def test_health_lists_models_and_openapi_describes_routes(url):
    assert urllib3.request("GET", f"{url}/health").json()["models"] == ["en", "tagged"]
    schema = urllib3.request("GET", f"{url}/openapi.json").json()
    assert set(schema["paths"]) == {"/health", "/parse"}
    assert "tokens" in schema["components"]["schemas"]["ParseRequest"]["properties"]
    assert "ParseResponse" in str(schema["paths"]["/parse"]["post"]["responses"]["200"])


def test_parse_batches_concurrent_requests_and_separates_results(blocked_server, parser):
    url = blocked_server.url
    texts = [f"The farmer sees {'a boat and ' * count}goat{count}" for count in range(12)]
    with ThreadPoolExecutor(len(texts)) as pool:
        responses = pool.map(lambda text: post_parse(url, text=text, output_format="conllu"), texts)
        wait_until(lambda: len(blocked_server.requests) == len(texts))
        assert post_parse(url, conllu="broken").status == 400
        blocked_server.release.set()
        assert [response.data.decode() for response in responses] == [
            format_conllu(parser(text)) for text in texts
        ]
    assert len(blocked_server.batch_sizes) <= 2


def test_parse_logs_internal_error_without_text_and_continues(parser, capsys):
    class FailingParser(type(parser)):
        def pipe(self, items, keep):
            items = list(items)
            if items[0].text != "Hi":
                raise KeyError(items[0].text)
            return super().pipe(items)

    with run_server({"en": FailingParser(**vars(parser))}) as url:
        response = post_parse(url, text="my " + "secret")
        assert (response.status, post_parse(url, text="Hi").status) == (500, 200)
    log = capsys.readouterr().err
    assert (
        log.splitlines().count("KeyError") == 1 and "my secret" not in log + response.data.decode()
    )


def test_parse_routes_by_language_unless_request_names_bundled_model():
    finnish, german = "Ylitimme joen ennen kuin yö tuli.", "Wir haben den Fluss überquert. "
    lazy_parsers = {"en": lambda: tfparser.load("en")}
    with run_server({"auto": tfparser.load()}, lazy_parsers=lazy_parsers) as url:
        for body in ({"text": finnish}, {"tokens": [finnish.split()], "model": "auto"}):
            message = post_parse(url, **body).json()["error"]
            assert "Finnish" in message and '"model": "en"' in message and "--" not in message
        assert (
            post_parse(url, text=finnish, model="en").status
            == post_parse(url, text=TEXT).status
            == 200
        )
        for text in (german, german * 400):  # the second goes to the worker process
            response = post_parse(url, texts=[text, finnish, TEXT])
            assert response.json()["model"] == response.headers["X-Language"] == "de,en"
            message = response.json()["documents"][1]["error"]
            assert "Finnish" in message and '"model": "en"' in message and "--" not in message
            assert response.headers["X-Unsupported-Texts"] == "2"
            assert post_parse(url, text=text, model="en").json()["model"] == "en"
        metrics = urllib3.request("GET", f"{url}/metrics").data.decode()
        assert 'tfparser_sentences_total{language="de",model="de"} 401.0' in metrics
