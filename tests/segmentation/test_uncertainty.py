import numpy as np
import pytest

from tfparser.segmentation.characters import NO_GAP, PARAGRAPH, Characters
from tfparser.segmentation.clitics import CliticPatterns
from tfparser.segmentation.conventions import Conventions
from tfparser.segmentation.features import MULTIWORD, SENTENCE_END, TOKEN_END
from tfparser.segmentation.multiwords import Expander
from tfparser.segmentation.rule_set import RuleSet
from tfparser.segmentation.rules import compute_baseline_boundaries
from tfparser.segmentation.uncertainty import (
    BoundaryMasks,
    has_many_spaced_forms,
    select_backbone_input,
)
from tfparser.segmentation.wordlists import WordLists

FILLER = "eins zwei drei vier fünf sechs sieben acht"
EXPANSIONS = {"im": ["in", "dem"], "am": ["an", "dem"]}
WORD_LISTS = WordLists(common=frozenset({"gestern"}), openers=frozenset({"wir"}))


def select_input(text, patterns=None, logit_overrides=()):
    """Returns the selection for confident logits that follow the baseline boundaries."""
    characters = Characters.from_text(text)
    baseline = compute_baseline_boundaries(characters)
    logits = np.full((len(characters), 4), -9.0)
    logits[baseline > 0, TOKEN_END] = logits[baseline > 1, SENTENCE_END] = 9.0
    for prefix, boundary_type, logit in logit_overrides:
        last_index = characters.count_before(text.index(prefix) + len(prefix)) - 1
        logits[last_index, boundary_type] = logit
    ends_paragraph = characters.gaps == PARAGRAPH
    coarse_masks = BoundaryMasks(baseline > 0, (baseline > 1) | ends_paragraph)
    is_undetermined = BoundaryMasks(characters.gaps == NO_GAP, ~ends_paragraph)
    expander = Expander(EXPANSIONS, frozenset({"im"}), patterns)
    conventions = Conventions(expander, False, RuleSet(WORD_LISTS))
    return characters, select_backbone_input(
        characters, logits, coarse_masks, is_undetermined, conventions
    )


def get_read_text(text, **options):
    characters, selection = select_input(text, **options)
    indices = np.flatnonzero(selection.is_read)
    return "".join(
        characters.get_span_text(index, index + 1) + " " * int(characters.gaps[index] != NO_GAP)
        for index in indices
    ).strip()


@pytest.mark.parametrize(
    "chunk", ["Haus", "Haus,", "(Haus)", "1912", "im", "„Haus“", "–", "gestern"]
)
def test_backbone_skips_chunk_with_certain_boundaries(chunk):
    assert get_read_text(f"{FILLER} {chunk} {FILLER}.") == ""


@pytest.mark.parametrize("chunk", ["US-Dollar", "geht's", "3,5", "250g", "--", "am", "東京"])
def test_backbone_reads_uncertain_token_with_one_chunk_of_context(chunk):
    assert get_read_text(f"{FILLER} {chunk} {FILLER}") == f"acht {chunk} eins"


@pytest.mark.parametrize("chunks", ["ca. zehn", "so: Haus", "😀 na", "so Wir", "so Gestern"])
def test_backbone_reads_uncertain_sentence_end_with_two_chunks_of_context(chunks):
    assert get_read_text(f"{FILLER} {chunks} {FILLER}") == f"sieben acht {chunks} eins"


def test_backbone_reads_chunk_with_small_coarse_logit():
    overrides = [("gon", TOKEN_END, -0.5)]
    assert get_read_text(f"{FILLER} gonna {FILLER}", logit_overrides=overrides) == "acht gonna eins"


@pytest.mark.parametrize(("is_open_class", "expected"), [(True, "acht evdeki eins"), (False, "")])
def test_backbone_reads_possible_multiword_only_if_its_split_can_be_accepted(
    is_open_class, expected
):
    patterns = CliticPatterns((), frozenset(), frozenset(), frozenset(), is_open_class)
    overrides = [("evdeki", MULTIWORD, -2.0)]
    text = f"{FILLER} evdeki {FILLER}"
    assert get_read_text(text, patterns=patterns, logit_overrides=overrides) == expected


def test_context_stays_within_paragraph():
    assert get_read_text(f"{FILLER}\n\nUS-Dollar {FILLER}") == "US-Dollar eins"


@pytest.mark.parametrize(
    "text",
    ["我们明天去北京。", "ذهب الولد إلى المدرسة.", " ".join([FILLER] * 6), "am a-b c d-e f ist"],
)
def test_second_pass_replaces_whole_paragraph_if_most_of_it_is_uncertain(text):
    _, selection = select_input(text)
    assert selection.is_read.all()
    assert selection.is_uncertain.all()


def test_second_pass_preserves_sentence_end_of_uncertain_token():
    _, selection = select_input(f"{FILLER} US-Dollar {FILLER}")
    assert selection.is_uncertain[:, TOKEN_END].sum() == len("US-Dollar")
    assert not selection.is_uncertain[:, SENTENCE_END].any()


def test_has_many_spaced_forms_ignores_rare_spaced_numbers():
    forms = [f"form{index}" for index in range(200)]
    assert not has_many_spaced_forms([*forms, "10 000"])
    assert has_many_spaced_forms([*forms, "phỏng vấn", "ủy ban", "dự án"])
