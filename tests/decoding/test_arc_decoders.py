import numpy as np
import pytest

from tfparser.decoding.arc_decoders import (
    HeadSelectionArcDecoder,
    TransitionArcDecoder,
    create_arc_decoder,
)
from tfparser.decoding.transitions.systems import TRANSITION_SYSTEMS

SYSTEM = next(iter(TRANSITION_SYSTEMS.values()))


@pytest.mark.parametrize(
    ("head_selector", "sure_probability", "expected_type", "expected_batch_count"),
    [
        (np.copy, None, TransitionArcDecoder, 1),
        (None, 0.3, TransitionArcDecoder, 1),
        (np.copy, 0.0, HeadSelectionArcDecoder, 1),
        (np.copy, 0.3, HeadSelectionArcDecoder, 8),
    ],
)
def test_create_arc_decoder_selects_heads_only_with_selector_and_threshold(
    head_selector, sure_probability, expected_type, expected_batch_count
):
    decoder = create_arc_decoder(SYSTEM, 3, 1, None, head_selector, 1.0, sure_probability)
    assert type(decoder) is expected_type
    assert decoder.batch_count == expected_batch_count


def test_replace_selection_weight_updates_fallback_decoder():
    decoder = create_arc_decoder(SYSTEM, 3, 1, None, np.copy, 1.0, 0.3)
    assert decoder.replace_selection_weight(4.0).fallback.selection_weight == 4.0
