import csv
import io
import re

import pytest
from conllu import parse as parse_token_lists
from hypothesis import given
from hypothesis import strategies as st

from tests.helpers import (
    format_block,
    format_conllu,
    format_row,
    get_real_data_path,
    parse_sentences,
)
from tfparser import Document, read_conllu, write_conllu
from tfparser.errors import InputError
from tfparser.text.conllu_parser import parse_conllu
from tfparser.text.sentence import MAX_WORDS

EDGE_CASES = (
    "#\n# bare\n#no space\n# key = 1\n# key = 2\n# text = trailing\u00a0\n"
    "0.1\t_\t_\t_\t_\t_\t_\t_\t1:dep\t_\n"
    + format_row(1, "_", 0, "root", misc="odd|=|a=b=c")
    + "2-3\tdu\t_\t_\t_\tTypo=Yes\t_\t_\t_\tSpaceAfter=No\n"
    + format_row(2, "#", 1, "dep")
    + "2.1\tgap\t_\t_\t_\t_\t_\t_\t1:dep\t_\n2.2\t_\t_\t_\t_\t_\t_\t_\t1:dep\t_\n"
    + format_row(3, "New  York", feats="b=2|a=1")
    + format_row(4, "a\u00a0b\u2028c\u0085d\x0c", 999)
    + "\n"
)
CANONICAL = (
    "# sent_id = 1\n" + format_block("Çay/2/nsubj sıcak/0/root") + format_block("Evet/0/root")
)


def export_from_spreadsheet(text, delimiter="\t"):
    rows, content = (line.split("\t") for line in text.splitlines()), io.StringIO()
    csv.writer(content, delimiter=delimiter).writerows(
        cells + [""] * (10 - len(cells)) for cells in rows
    )
    return content.getvalue()


def test_round_trip_preserves_edge_cases_exactly(tmp_path):
    path = tmp_path / "a.conllu"
    path.write_bytes(EDGE_CASES.encode())
    (sentence,) = read_conllu(path)
    output = io.StringIO()
    write_conllu([sentence], output)
    assert output.getvalue() == EDGE_CASES
    assert [word.form for word in sentence.words][:3] == ["_", "#", "New  York"]
    assert [word.head for word in sentence.words] == [0, 1, None, 999]
    assert (sentence.comment("key"), sentence.comment("bare")) == ("1", "")


@pytest.mark.parametrize(
    "content",
    [
        "\ufeff" + CANONICAL,
        CANONICAL.replace("\n", "\r\n"),
        CANONICAL.replace("\n", "\r"),
        CANONICAL.rstrip("\n"),
        "\n\n" + CANONICAL.replace("\n\n", "\n\n\n\n"),
        CANONICAL.replace("\n\n", "\n  \n"),
        export_from_spreadsheet(CANONICAL),
        CANONICAL.replace("\n\n", "\n\n\ufeff", 1),
    ],
)
def test_read_conllu_accepts_line_ending_and_spreadsheet_variants(tmp_path, content):
    (tmp_path / "a.conllu").write_bytes(content.encode())
    assert format_conllu(read_conllu(tmp_path / "a.conllu")) == CANONICAL


@pytest.mark.parametrize("encoding", ["cp1254", "utf-16"])
def test_read_conllu_requires_encoding_when_not_utf8(tmp_path, encoding):
    path = tmp_path / "old.conllu"
    path.write_bytes(CANONICAL.encode(encoding))
    with pytest.raises(InputError, match=r"old\.conllu is not UTF-8.*`encoding="):
        list(read_conllu(path))
    assert format_conllu(read_conllu(path, encoding)) == CANONICAL


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        (format_row(1) + "2\tshort\t_\n", 2, "found 3"),
        (format_row(1).replace("\n", "\t\n"), 1, "found 11"),
        (format_row(1).replace("\t", " "), 1, "Spaces seem to stand for tabs"),
        (export_from_spreadsheet(format_block('a " b')), 2, "a spreadsheet has put quotes"),
        (
            export_from_spreadsheet('# text = "a"\n' + format_row(1)),
            1,
            "a spreadsheet has put quotes",
        ),
        (export_from_spreadsheet(format_row(1), ";"), 1, "saved as CSV"),
        (format_row(1, form=""), 1, "FORM column is empty"),
        (format_row(1) + format_row(3), 2, "'3' where 2 should follow"),
        (format_row("01"), 1, "'01' where 1"),
        (format_row(1) + format_row(2) + format_row(1), 3, "blank line missing"),
        (format_row(1) + "# next\n", 2, "comment inside a sentence"),
        (format_row(1, head="x"), 1, "HEAD is 'x'"),
        (format_row(1) + format_row("1-2") + format_row(2), 2, "directly before word 1"),
        (format_row(1) + format_row("2-1") + format_row(2), 2, "must end after it starts"),
        (format_row("1-2") + format_row(1) + format_row("2-3"), 3, "overlaps"),
        (
            "# a\n" + format_row(1) + format_row("2-5") + format_row(2),
            3,
            "past the sentence's last word",
        ),
        (format_row(1) + format_row("1.2"), 2, "would be 1.1"),
        (format_row("1-2") + format_row("0.1"), 2, "before the multiword token"),
        (format_block("a") + "# alone\n\n", 3, "without words"),
    ],
)
def test_parse_conllu_reports_line_and_cause_when_malformed(text, line, cause):
    with pytest.raises(InputError, match=rf"in\.conllu, line {line}: .*{re.escape(cause)}"):
        parse_sentences(text)


def test_parse_conllu_rejects_overlong_sentence():
    with pytest.raises(InputError, match="at most 20,000 words"):
        parse_sentences(format_block("w " * (MAX_WORDS + 1)))


def test_parse_conllu_reads_lazily():
    def generate_endless_lines():
        while True:
            yield from (format_row(1), "\n")

    assert len(next(parse_conllu(generate_endless_lines()))) == 1


@given(
    st.lists(
        st.sampled_from([*EDGE_CASES.split("\n"), "", "1", "\t", format_row("1-2")[:-1]]),
        max_size=8,
    )
)
def test_parse_conllu_preserves_or_rejects_arbitrary_lines(lines):
    try:
        output = format_conllu(parse_conllu(lines))
    except InputError as error:
        assert re.match(r"<input>, line \d+: ", str(error))
    else:
        assert [row_text for row_text in output.split("\n") if row_text] == [
            row_text for row_text in lines if row_text.strip()
        ]


@pytest.mark.parametrize("directory", ["conllu-cases/valid", "ud-treebanks-v2.16/UD_English-EWT"])
def test_round_trip_preserves_treebank_files(directory):
    paths = sorted(get_real_data_path(directory).glob("*.conllu"))
    assert len(paths) >= 3
    for path in paths:
        assert format_conllu(read_conllu(path)).encode() == path.read_bytes(), path


def test_read_conllu_preserves_or_rejects_invalid_ud_cases():
    paths = sorted(get_real_data_path("conllu-cases").glob("invalid-*/*.conllu"))
    rejected_names = set()
    for path in paths:
        lines = path.read_text("utf-8").split("\n")
        try:
            output = format_conllu(read_conllu(path))
        except InputError as error:
            line = re.match(rf"{re.escape(str(path))}, line (\d+): \w", str(error))
            assert lines[int(line[1]) - 1].strip()
            rejected_names.add(path.stem)
        else:
            assert [row_text for row_text in output.split("\n") if row_text] == [
                row_text for row_text in lines if row_text.strip()
            ], path
    assert {"duplicate-id", "trailing-tab", "overlapping-range", "empty-head"} <= rejected_names
    assert not {"missing-final-line", "non-unix-newline", "multiple-roots"} & rejected_names


def test_write_conllu_accepts_token_lists_among_sentences_and_documents(tmp_path):
    token_lists, document = (
        parse_token_lists(CANONICAL),
        Document(sentences=parse_sentences(CANONICAL)),
    )
    write_conllu([*token_lists, document, token_lists, *document], tmp_path / "a.conllu")
    assert (tmp_path / "a.conllu").read_text("utf-8") == CANONICAL * 4
