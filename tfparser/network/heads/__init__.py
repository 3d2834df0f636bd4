"""Provides the heads, which compute logits from an `Encoding`."""

from tfparser.network.heads.head_selector import create_head_selectors
from tfparser.network.heads.tags import create_tag_heads
from tfparser.network.heads.transitions import create_transition_heads

# Each factory takes the config, the featurizer and the encoder, and returns a list of heads.
HEAD_FACTORIES = (create_tag_heads, create_transition_heads, create_head_selectors)
