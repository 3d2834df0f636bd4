"""The transition systems, by the value of the config key `system`."""

from tfparser.decoding.transitions.arc_eager import ARC_EAGER
from tfparser.decoding.transitions.arc_standard import ARC_STANDARD, ARC_STANDARD_WITH_SWAP

TRANSITION_SYSTEMS = {
    "arc_eager": ARC_EAGER,
    "arc_standard": ARC_STANDARD,
    "swap": ARC_STANDARD_WITH_SWAP,
}
