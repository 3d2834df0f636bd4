"""The tokenization and sentence conventions of a treebank."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any

from tfparser.segmentation.clitics import CliticPatterns
from tfparser.segmentation.languages import get_language_profile
from tfparser.segmentation.multiwords import Expander, collect_expansions
from tfparser.segmentation.rule_set import RuleSet
from tfparser.segmentation.wordlists import WordLists
from tfparser.text.lexicon import Lexicon
from tfparser.text.sentence import Sentence

_MULTIWORDS_KEY, _CERTAIN_KEY, _PATTERNS_KEY = "multiwords", "certain", "clitic_patterns"
_SPACES_IN_WORDS_KEY, _RULE_SET_KEY = "spaces_in_words", "prose"


@dataclass(frozen=True)
class Conventions:
    """The parts of a segmenter that do not depend on its network.

    Attributes:
        expander: Expands multiword tokens.
        spaces_in_words: Whether a word may contain a space, as in Vietnamese or French numbers.
        rule_set: The segmentation rules.
    """

    expander: Expander
    spaces_in_words: bool
    rule_set: RuleSet = field(default_factory=RuleSet)

    @classmethod
    def fit(
        cls, sentences: Sequence[Sentence], lexicon: Lexicon, language: str | None = None
    ) -> Conventions:
        """Learns from `sentences` and `lexicon`, and adds the built-in data of `language`."""
        spaces_in_words = any(
            len(token.form.split()) > 1
            for sentence in sentences
            for token, words in sentence.tokens()
            if len(words) == 1
        )
        rule_set = _fit_rule_set(sentences, WordLists.fit(sentences, lexicon), language)
        return cls(Expander.fit(sentences), spaces_in_words, rule_set)

    def merge_with(self, other: Conventions) -> Conventions:
        """Returns the union with `other`. These conventions take precedence."""
        return Conventions(
            self.expander.merge_with(other.expander),
            self.spaces_in_words or other.spaces_in_words,
            self.rule_set.merge_with(other.rule_set),
        )

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Conventions:
        patterns = stored.get(_PATTERNS_KEY)
        expander = Expander(
            stored[_MULTIWORDS_KEY],
            frozenset(stored[_CERTAIN_KEY]),
            patterns and CliticPatterns.from_json(patterns),
        )
        return cls(expander, stored[_SPACES_IN_WORDS_KEY], RuleSet.from_json(stored[_RULE_SET_KEY]))

    def to_json(self) -> dict[str, Any]:
        return {
            _MULTIWORDS_KEY: self.expander.expansions,
            _CERTAIN_KEY: sorted(self.expander.certain),
            _PATTERNS_KEY: self.expander.patterns and self.expander.patterns.to_json(),
            _SPACES_IN_WORDS_KEY: self.spaces_in_words,
            _RULE_SET_KEY: self.rule_set.to_json(),
        }


def refit_conventions(
    conventions: Conventions,
    language: str,
    treebanks: Sequence[Sequence[Sentence]],
    generated: Sequence[Sentence] = (),
) -> Conventions:
    """Adds a language's built-in data and clitic patterns to the conventions of a trained model.

    The learned word lists are retained. No word of `treebanks` is added, so a pruned model stays
    pruned.

    Args:
        conventions: The conventions to update.
        language: The language code.
        treebanks: The gold training sentences of each treebank. The rules are validated against
            the first one.
        generated: The generated training sentences.

    Returns:
        The updated conventions.
    """
    gold = Expander.fit(chain.from_iterable(treebanks), generated)
    generated_expansions, _ = collect_expansions(generated)
    assert gold.patterns
    known = {}
    for token, words in conventions.expander.expansions.items():
        # A teacher's wrong splits are in the dictionary of its student.
        if token not in gold.expansions and "".join(words) == token:
            words = generated_expansions.get(token) or gold.patterns.expand(token, words)
        if len(words) > 1:
            known[token] = words
    # A generated token may also be a single word that the treebanks lack.
    ambiguous = generated_expansions.keys() - gold.expansions.keys()
    certain = conventions.expander.certain.intersection(known) - ambiguous
    rule_set = _fit_rule_set([*treebanks[0], *generated], conventions.rule_set.words, language)
    # The existing counts take precedence, since they may also cover model-labelled text.
    counts = (rule_set.agreement_counts or {}) | (conventions.rule_set.agreement_counts or {})
    rule_set = replace(rule_set, agreement_counts=counts)
    return replace(conventions, expander=Expander(known, certain, gold.patterns), rule_set=rule_set)


def _fit_rule_set(
    sentences: Sequence[Sentence], word_lists: WordLists, language: str | None
) -> RuleSet:
    profile = get_language_profile(language)
    word_lists = word_lists.add_profile(profile, sentences)
    return RuleSet.fit(sentences, word_lists, frozenset(profile.groups))
