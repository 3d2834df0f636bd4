"""A treebank's conventions for enhanced dependencies, as exceptions to the default rules."""

from dataclasses import dataclass, field
from functools import cached_property

# The name of a rule, its default outcome, and then features from general to specific.
type Context = tuple[str, ...]

# Stored values, like the features of each context. Changing one requires a new model format.
CONTEXT_SEPARATOR = "\t"
LITERAL_PREFIX = "="  # starts an outcome that spells out a label or its suffix
UNMARKED_LABEL_RULE = "unmarked_label"

_MAX_CACHE_SIZE = 2**14


@dataclass(frozen=True, repr=False)
class EnhancedConventions:
    """A decision list. The longest stored prefix of a context determines the outcome of a rule.

    Attributes:
        outcomes: The outcome for each prefix, whose items are joined by `CONTEXT_SEPARATOR`.
        label_cache: The enhanced label for each combination of a basic label and its markers.
    """

    outcomes: dict[str, str] = field(default_factory=dict)
    label_cache: dict[tuple[str, ...], str] = field(default_factory=dict, compare=False, init=False)
    _outcome_cache: dict[Context, str] = field(default_factory=dict, compare=False, init=False)

    @cached_property
    def extends_unmarked_labels(self) -> bool:
        """Whether a word without a marker can get a suffix, as in Czech `nmod:gen`."""
        return any(key.startswith(UNMARKED_LABEL_RULE) for key in self.outcomes)

    def get_outcome(self, context: Context) -> str:
        """Returns the outcome for `context`, which is its second item if no prefix is stored."""
        if (outcome := self._outcome_cache.get(context)) is None:
            key, outcome = context[0], context[1]
            for feature in context[1:]:
                key += CONTEXT_SEPARATOR + feature
                outcome = self.outcomes.get(key, outcome)
            store_in_cache(self._outcome_cache, context, outcome)
        return outcome


def store_in_cache[Key](cache: dict[Key, str], key: Key, value: str) -> None:
    """Sets `cache[key]` to `value`, after clearing `cache` if it is full."""
    if len(cache) >= _MAX_CACHE_SIZE:
        cache.clear()
    cache[key] = value


DEFAULT_CONVENTIONS = EnhancedConventions()
