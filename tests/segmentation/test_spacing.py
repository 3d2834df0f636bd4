import pytest

from tests.helpers import format_block, format_row, parse_sentences
from tfparser.segmentation.spacing import generate_raw_text


@pytest.mark.parametrize(
    ("annotated", "text"),
    [
        ("# text = Hi, you\n" + format_block("Hi , you") + format_block("Go !"), "Hi, you Go ! "),
        (
            format_row(1, "Hi", misc="A=B|SpaceAfter=No")
            + format_row(2, "!")
            + "\n"
            + format_block("Go !"),
            "Hi! Go ! ",
        ),
        ("# text = something else\n" + format_block("Hi , you"), "Hi , you "),
        (format_block("我 用 Linux 5 寫 .") + format_block("好 ."), "我用Linux 5寫.好."),
        (format_block("1-2:du de le pain"), "du pain "),
        (
            format_block("a")
            + "# newpar id = 2\n"
            + format_block("b")
            + "# newdoc\n"
            + format_block("c"),
            "a \n\nb \n\nc ",
        ),
    ],
)
def test_raw_text_marks_paragraph_ends_but_not_sentence_ends(annotated, text):
    assert "".join(generate_raw_text(parse_sentences(annotated))) == text
