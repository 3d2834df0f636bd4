from pathlib import Path

import pytest

from tests.helpers import DEV, TRAIN, format_block, format_row

VALID = format_block("Hunde/2/nsubj/NOUN bellen/0/root/VERB")
INVALID_BLOCKS = {  # by the line within the block, and the cause
    (1, "the heads form a cycle"): format_block("a/2/dep b/1/dep"),
    (2, "expected 10 columns"): format_row(1) + "2 b _ _ _ _ 1 dep _ _\n" + format_row(3) + "\n",
    (2, "a second root"): format_block("a/0/root b/0/root"),
    (1, "the UPOS 'NOUM' seems"): format_block("a/0/root/NOUM"),
    (2, "the UPOS 'NOUM' seems"): format_block("a/0/root b/1/dep/NOUM"),
    (1, "a sentence without words"): "# text = a\n\n",
    (2, "the relation 'nsbuj' seems"): format_block("a/0/root b/1/nsbuj"),
    (1, "`# text` is truncated"): "# text = a\n" + format_block("a/0/root b/1/dep"),
    (1, "HEAD 9 is out of range"): format_block("a/9/dep"),
    (2, "only the word with HEAD 0"): format_block("a/0/root b/1/root"),
    (1, "HEAD is 'x'"): format_block("a/x/dep"),
}


@pytest.fixture
def list_errors(run_failing_command, capsys):
    """Runs `check`, which must fail, and returns the lines of its output."""

    def run_check(*arguments):
        message = run_failing_command("check", *arguments)
        lines = capsys.readouterr().out.splitlines()
        assert message.endswith(f"would refuse the data: {len(lines)}.")
        return lines

    return run_check


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_check_lists_all_errors_in_line_order(list_errors, newline):
    text, expected_prefixes = "", []
    for (line_number, cause), block in INVALID_BLOCKS.items():
        text += VALID
        expected_prefixes.append(f"a.conllu, line {text.count('\n') + line_number}: {cause}")
        text += block
    Path("a.conllu").write_text(text.rstrip(), newline=newline)
    for line, prefix in zip(list_errors("a.conllu"), expected_prefixes, strict=True):
        assert line.startswith(prefix)


@pytest.mark.parametrize("text", [*INVALID_BLOCKS.values(), "", format_block("a b")])
def test_check_reports_the_error_of_train(list_errors, run_failing_command, text):
    Path("a.conllu").write_text(VALID + text if text in INVALID_BLOCKS.values() else text)
    (line,) = list_errors("a.conllu")
    assert run_failing_command("train", "--train=a.conllu") == f"tfparser: {line}"


def test_check_continues_after_undecodable_file(list_errors):
    Path("a.conllu").write_text(format_block("Bär/0/root"), "cp1252")
    Path("b.conllu").write_text(format_block("a/0/root b/1/dep"))
    Path("dev.conllu").write_text(format_block("a/1/dep"))
    Path("words.tsv").write_text("geese\n")
    lines = list_errors("a.conllu", "b.conllu", "--dev=dev.conllu", "--lexicon=words.tsv")
    assert [line.split()[0] for line in lines] == ["dev.conllu,", "words.tsv,", "a.conllu"]
    assert "--encoding=cp1252" in lines[2]
    assert "The model reads UPOS" in list_errors("b.conllu", "--given_tags")[0]


def test_check_keeps_declared_columns_after_error(list_errors):
    header = "# global.columns = ID FORM HEAD DEPREL\n"
    Path("a.conllup").write_text(f"{header}1\ta\t0\troot\n\n1\tb\n\n1\tc\t0\troot\n")
    (line,) = list_errors("a.conllup")
    assert line.startswith("a.conllup, line 4: expected 4 columns")


def test_check_describes_valid_data(run_cli):
    Path("partial.conllu").write_text(format_block("Hunde/2/nsubj/NOUN bellen"))
    lines = run_cli("check", TRAIN, "partial.conllu", f"--dev={DEV}").splitlines()
    assert lines[0].startswith("Training data: 31 sentences") and lines[-1] == "No errors."
    assert "Partial trees, trained on their annotated arcs: 1." in lines
    assert any(line.startswith("Dev data: ") for line in lines)
    assert "Annotated columns: HEAD, UPOS, DEPREL." in run_cli("check", "partial.conllu")


def test_check_requires_existing_file(run_failing_command):
    assert "at least one CoNLL-U file" in run_failing_command("check")
    assert "missing.conllu: No such file" in run_failing_command("check", "missing.conllu")
