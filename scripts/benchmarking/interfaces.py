"""Times each interface of the parser, on the text of a tweet, a page and a book."""

import html
import json
import re
import shutil
import statistics
import subprocess
import sys
import time
import timeit
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import urllib3

import tfparser
from scripts.benchmarking.texts import TextSource, take_words
from tfparser.formats.writers import WRITERS
from tfparser.segmentation.spacing import generate_raw_text

_LANGUAGES = ("en", "de")
_BOOK_WORD_COUNT = 80_000
_SHORT_WORD_COUNTS = {"tweet": 20, "page": 400}
_SHORT_TEXT_CALL_COUNT = 15  # for a preloaded model
_TYPICAL_SENTENCE_LENGTHS = range(10, 31)
_TFPARSER_COMMAND = (sys.executable, "-m", "tfparser")
_SEARCH_PATTERN = "pattern { V -[obj]-> O }"


class _Interface(NamedTuple):
    name: str
    parse_text: Callable[[], object]
    is_preloaded: bool = False  # otherwise each call starts a process, which is timed too


def measure_interfaces(source: TextSource, work_directory: Path) -> list[dict[str, Any]]:
    """Times each interface on each text size, in each of `_LANGUAGES`.

    Args:
        source: Provides the text.
        work_directory: The directory for temporary files.

    Returns:
        The time for each language, size and interface.
    """
    with _start_server(work_directory) as url:
        return [
            {
                "lang": lang,
                "size": size,
                "word_count": word_count,
                "name": interface.name,
                "seconds": _measure_seconds(interface, size),
            }
            for lang in _LANGUAGES
            for size, word_count, text in _generate_texts(lang, source)
            for interface in _generate_interfaces(text, lang, url, work_directory)
        ]


def _generate_texts(lang: str, source: TextSource) -> Iterator[tuple[str, int, str]]:
    """Yields each size's name, its actual word count and its text."""
    book = source.load_unseen_sentences(lang, _BOOK_WORD_COUNT)
    typical_sentences = [
        sentence
        for sentence in book
        if len(sentence) in _TYPICAL_SENTENCE_LENGTHS and not sentence.text.isupper()
    ]
    samples = {
        size: take_words(typical_sentences, count) for size, count in _SHORT_WORD_COUNTS.items()
    }
    for size, sentences in (samples | {"book": book}).items():
        yield size, sum(map(len, sentences)), "".join(generate_raw_text(sentences)).strip()


def _measure_seconds(interface: _Interface, size: str) -> float:
    if interface.is_preloaded:
        interface.parse_text()  # the server starts a process for its first large request
    call_count = _SHORT_TEXT_CALL_COUNT if interface.is_preloaded and size != "book" else 1
    # `timeit` disables garbage collection by default, which users do not.
    times = timeit.repeat(interface.parse_text, "gc.enable()", number=1, repeat=call_count)
    return statistics.median(times)


def _generate_interfaces(
    text: str, lang: str, url: str, work_directory: Path
) -> Iterator[_Interface]:
    """Yields the interfaces. They detect the language themselves, unless their name has a model."""
    auto_parser, language_parser = tfparser.load(), tfparser.load(lang)
    auto_parser(text)  # writes any missing file of the cache directory before a command is timed
    paragraphs = text.split("\n\n")
    text_path, markdown_path, html_path = _write_input_files(paragraphs, work_directory)
    output_flags = (f"--output={work_directory / 'output'}", "--overwrite")
    run_parse = partial(_run_command, "parse", *output_flags)
    for name in WRITERS:
        flag = f"--output_format={name}"
        yield _Interface(f"`parse` to {name}", partial(run_parse, text_path, flag))
    yield _Interface("`parse --model`", partial(run_parse, text_path, f"--model={lang}"))
    yield _Interface("`parse --enhanced`", partial(run_parse, text_path, "--enhanced"))
    yield _Interface("`parse` from Markdown", partial(run_parse, markdown_path))
    yield _Interface("`parse` from HTML", partial(run_parse, html_path))
    yield _Interface(
        "`search`", partial(_run_command, "search", _SEARCH_PATTERN, text_path, *output_flags)
    )

    def run_corpus() -> None:
        _run_command("corpus", text_path, f"--out={work_directory / 'corpus'}")
        shutil.rmtree(work_directory / "corpus")

    yield _Interface("`corpus`", run_corpus)

    body = json.dumps({"text": text}, ensure_ascii=False).encode()
    yield _Interface("`parser(text)`", partial(auto_parser, text), is_preloaded=True)
    yield _Interface(
        "`load(model).pipe(paragraphs)`",
        lambda: list(language_parser.pipe(paragraphs)),
        is_preloaded=True,
    )
    yield _Interface("HTTP, JSON", partial(_post_json, url, body), is_preloaded=True)


def _write_input_files(paragraphs: list[str], work_directory: Path) -> list[Path]:
    """Writes plain text, Markdown and HTML. The markup emphasizes each paragraph's first word."""
    split_paragraphs = [paragraph.partition(" ") for paragraph in paragraphs]
    contents = {
        "input.txt": paragraphs,
        "input.md": [f"**{first}** {rest}" for first, _, rest in split_paragraphs],
        "input.html": [
            f"<p><b>{html.escape(first)}</b> {html.escape(rest)}</p>"
            for first, _, rest in split_paragraphs
        ],
    }
    for name, blocks in contents.items():
        (work_directory / name).write_text("\n\n".join(blocks), "utf-8")
    return [work_directory / name for name in contents]


def _run_command(*arguments: object) -> None:
    subprocess.run([*_TFPARSER_COMMAND, *map(str, arguments)], check=True, capture_output=True)


def _post_json(url: str, body: bytes) -> None:
    headers = {"Content-Type": "application/json"}
    response = urllib3.request("POST", url, body=body, headers=headers, timeout=60)
    if response.status != 200:
        raise tfparser.TfparserError(f"{url} returned status {response.status}: {response.data!r}")


@contextmanager
def _start_server(work_directory: Path) -> Iterator[str]:
    """Runs `tfparser serve` on a free port, and yields the URL of its parse endpoint."""
    command, log_path = [*_TFPARSER_COMMAND, "serve", "--port=0"], work_directory / "server.txt"
    with log_path.open("w") as log_file, subprocess.Popen(command, stderr=log_file) as server:
        try:
            while not (match := re.search(r"http://\S+(?=\n)", log_path.read_text())):
                if server.poll() is not None:
                    raise tfparser.TfparserError(f"The server did not start. See {log_path}.")
                time.sleep(0.1)
            yield f"{match[0]}/parse"
        finally:
            server.terminate()
