import pytest

import tfparser


@pytest.mark.parametrize(
    ("opening", "closing"),
    [("\x1b[1;32m", "\x1b(B\x1b[m"), ("\x1b]8;;https://example.org\x1b\\", "\x1b]8;;\x07")],
)
def test_ansi_sequences_are_not_part_of_words(opening, closing):
    text = f"{opening}The dog{closing} sleeps {opening}here{closing}.{closing}"
    [sentence] = tfparser.load("en")(text)
    expected = ["The", "dog", "sleeps", "here", "."]
    assert [word.form for word in sentence] == expected
    assert [text[word.start : word.end] for word in sentence] == expected
