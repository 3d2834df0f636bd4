"""`Confidence` in MISC, and the detection of parses that a user has not corrected.

An editor keeps `Confidence` in MISC on a corrected word. A parse with confidences therefore also
gets a comment with a checksum of its annotation, which any correction invalidates.
"""

import zlib

from tfparser.text.sentence import Sentence
from tfparser.text.word import BLANK

CONFIDENCE_PREFIX = "Confidence="
CHECKSUM_KEY = "parse_checksum"

_COLUMNS = ("form", "lemma", "upos", "xpos", "feats", "head", "deprel")


def round_confidence(confidence: float | None) -> float | None:
    """Rounds `confidence` to three decimals, several times faster than `round(confidence, 3)`."""
    return confidence and round(confidence * 1000) / 1000


def split_misc_without_confidence(misc: str) -> list[str]:
    """Returns the items of the MISC cell `misc`, except `Confidence`."""
    items = [] if misc == BLANK else misc.split("|")
    return [item for item in items if not item.startswith(CONFIDENCE_PREFIX)]


def mark_uncorrected(sentence: Sentence) -> None:
    """Sets the checksum comment of `sentence`, if a model has predicted all of its arcs."""
    if sentence.words and all(word.confidence is not None for word in sentence.words):
        prefix = f"# {CHECKSUM_KEY} = "
        comments = [comment for comment in sentence.comments if not comment.startswith(prefix)]
        sentence.comments = [*comments, prefix + _compute_checksum(sentence)]


def has_confidence(sentence: Sentence) -> bool:
    """Returns whether a word of `sentence` has `Confidence` in MISC."""
    return any(CONFIDENCE_PREFIX in misc for misc in sentence.get_column("misc"))


def is_uncorrected(sentence: Sentence) -> bool:
    """Returns whether `sentence` still has its confidences and the annotation of its checksum."""
    checksum = sentence.comment(CHECKSUM_KEY)
    return bool(checksum) and has_confidence(sentence) and checksum == _compute_checksum(sentence)


def _compute_checksum(sentence: Sentence) -> str:
    values = (str(value) or BLANK for name in _COLUMNS for value in sentence.get_column(name))
    return format(zlib.crc32("\t".join(values).encode(errors="surrogatepass")), "08x")
