import io
import json
from pathlib import Path

import pytest

import tfparser
from tfparser import Document
from tfparser.corpus.parsing import KeyedDocument, parse_documents
from tfparser.formats.document_reader import DocumentReader
from tfparser.formats.markup import extract_prose
from tfparser.server.requests import ParseRequest

GERMAN = "Der alte Hund schläft heute den ganzen Tag im Garten."
ENGLISH = "The children are playing with their friends in the park."
SOURCES = {
    "markdown": "---\r\ntitle: Pets\r\n---\r\n> - Der alte **Hund** schl&auml;ft heute den\r\n"
    ">   ganzen [Tag](Tag) im Garten.\r\n\r\n```\r\n1\ta\t_\t_\t_\t_\t0\troot\t_\t_\r\n```\r\n"
    f"{ENGLISH}\r\n",
    "html": '<!doctype html><style>p{}</style><p title="Der">Der alte <b>Hund</b> schl&auml;ft\r\n'
    f'  heute den ganzen <a href="Tag">Tag</a> im Garten.<pre>x = 1</pre><p>{ENGLISH}',
}


@pytest.fixture(scope="module")
def auto_parser():
    return tfparser.load()


def extract_blocks(source, input_format):
    return extract_prose(source, input_format).text.replace("\n\n", " / ")


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("", ""),
        ("\ufeff---\na: b\n---\n# Titel #\nText\nhier\n===\n", "Titel / Text hier"),
        ("---\ra: b\r---\rText", "Text"),
        ("+++\r\na = 1\r\n+++\r\nText", "Text"),
        ("---\n\nEins\n\n---\n\nZwei", "Eins / Zwei"),
        ("1. eins\n   - [x] zwei\n2. drei\n\n> [!NOTE]\n> vier", "eins / zwei / drei / vier"),
        ("a | b\n-|-\n`c\\|d` | e\\|f", "a / b / c|d / e|f"),
        ("[a](b 'c') ![d](e) [f][g] <https://h.de/%20>\n\n[g]: i", "a f https://h.de/%20"),
        ("un**glaub**_lich_ ~~alt~~ 2 * 3 \\*a\\* a_b", "unglaublich alt 2 * 3 *a* a_b"),
        ("AT&T &amp; &lt;b&gt; &copy=1 a < b `<i>&amp;`", "AT&T & <b> &copy=1 a < b <i>&amp;"),
        ("a\n\n    code\n\n~~~\ncode\n~~~\n\n$$\nx^2\n$$\n\n$5 or $6", "a / $5 or $6"),
        ("Satz[^1].\n\n[^1]: Anmerkung", "Satz. / Anmerkung"),
        ('!!! note "Titel"\n    Text hier', "Text hier"),
        ("a <!-- b --> <kbd>c</kbd>  \nd\n\n<div>\ne\n</div>\n\n<style>f</style>", "a c\nd / e"),
        ("a <textarea> b\n\nc", "a / c"),
        ("".join(f"{'  ' * depth}- a\n" for depth in range(15)), " / ".join("a" * 15)),
        ("東京に\n行く。", "東京に行く。"),
    ],
)
def test_markdown_reader_extracts_only_prose(source, expected):
    assert extract_blocks(source, "markdown") == expected


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("<head><title>T</title><script>a<b</script><body><h1>Titel</h1>Text", "Titel / Text"),
        ("<ul><li>a<li>b</ul><table><tr><td>c<td>d</table>", "a / b / c / d"),
        ("<P>Ein\r\n\r\n\t<B>W</B>ort <!-- x --> hier<br>a<br> <br>b", "Ein Wort hier\na / b"),
        ("Caf&eacute; &#228;&#xE4; &copy2020 AT&T a < b &x;", "Café ää ©2020 AT&T a < b &x;"),
        ("<p>&nbsp;</p><p>&nbsp; 10&nbsp;km&nbsp;</p>", "10\xa0km"),
        ("<nav>a</nav><pre>b</pre>c<svg><title>d</title></svg><button>e</button>f", "c f"),
        ('<p hidden>a<p>b<li style="display: none">c<li>d<i aria-hidden="true">e</i>', "b / d"),
        ('<body hidden><div aria-hidden="true">a</div><div role="navigation">b</div>', "a"),
        ("<div hidden><div>a</div>b</span></div>c", "c"),
        (
            '<h2>a<a href="#a">¶</a></h2>b<sup><a href="#1">[1]</a></sup>. m<sup>2</sup>',
            "a / b. m2",
        ),
        ('<a href="#a">Start</a><a href="b">Ende</a>.', "Start Ende."),
        ("<ruby>東<rt>とう</rt>京<rt>きょう</ruby>に\n行く。", "東京に行く。"),
        ('Text <a href="abgeschnitten', "Text"),
        ("<div>" * 5000 + "tief", "tief"),
    ],
    ids=lambda value: value[:20],
)
def test_html_reader_extracts_only_prose(source, expected):
    assert extract_blocks(source, "html") == expected


@pytest.mark.parametrize(
    ("input_format", "prefix", "word", "suffix"),
    [
        ("markdown", "[x](a 'a') ![a](a) ", "a", ""),
        ("markdown", "1. > ", "1", ""),
        ("markdown", "x | y\n-|-\nb\\|c | ", "c", ""),
        ("markdown", "\ufeff-\tx\r\r\t`` ", "a", " ``"),
        ("markdown", "x \\", "*", ""),
        ("markdown", "**", "Caf&eacute;", "**"),
        ("html", '<p\nid="a">x\r\n<i>', "a", "</i>"),
        ("html", "<b>", "&Auml;r</b>ger", "</p>"),
    ],
)
def test_last_word_maps_to_its_source_span(input_format, prefix, word, suffix):
    prose = extract_prose(prefix + word + suffix, input_format)
    start = len(prose) - len(prose.text.split()[-1])
    assert prose.map_offsets([start]) == [len(prefix)]
    assert prose.map_offsets([len(prose)], are_ends=True) == [len(prefix + word)]


@pytest.mark.parametrize(("input_format", "name"), [("markdown", "a.md"), ("html", "a.HTML")])
def test_all_interfaces_route_and_parse_prose(input_format, name, auto_parser, run_cli):
    source = SOURCES[input_format]
    request = ParseRequest(text=source, input_format=input_format)
    document = auto_parser(*request.read_documents(auto_parser))
    assert [(item.language, item.text) for item in document] == [("de", GERMAN), ("en", ENGLISH)]
    assert document.text == source
    tokens = [(token, words[0]) for sentence in document for token, words in sentence.tokens()]
    slices = [source[word.start : word.end] for _, word in tokens]
    assert slices == [token.form.replace("ä", "&auml;") for token, _ in tokens]

    Path(name).write_bytes(source.encode())
    sentences = json.loads(run_cli("parse", ".", "--output_format=json"))["sentences"]
    assert [(word["start"], word["end"]) for item in sentences for word in item["words"]] == [
        (word.start, word.end) for sentence in document for word in sentence
    ]
    assert "[X Hund]" in run_cli("search", 'pattern { X [form="Hund"] }', name)

    [unparsed] = DocumentReader().read_documents(io.BytesIO(source.encode()), name)
    [parsed] = parse_documents([KeyedDocument(unparsed, "key", False, False)], auto_parser)
    texts = [line for line in parsed.conllu.splitlines() if line.startswith("# text")]
    assert texts == [f"# text = {GERMAN}", f"# text = {ENGLISH}"]


def test_one_word_cells_take_surrounding_language(auto_parser):
    source = f"{ENGLISH}\n\nes | der\n-|-\nos.uptime() | und"
    document = auto_parser(Document(text=source, input_format="markdown"))
    assert {sentence.language for sentence in document} == {"en"}
    assert document[-1].text == "und"


def test_document_without_prose_has_no_sentences(auto_parser):
    assert auto_parser(Document(text="<script>a()</script>", input_format="html")) == []


def test_html_page_as_inferred_text_names_input_format(run_failing_command):
    Path("page.txt").write_text(SOURCES["html"], "utf-8")
    assert "--input_format=html or" in run_failing_command("parse", "page.txt")


def test_request_rejects_input_format_for_tokens(auto_parser):
    with pytest.raises(tfparser.TfparserError, match="`input_format` requires"):
        ParseRequest(tokens=[["a"]], input_format="html").read_documents(auto_parser)
