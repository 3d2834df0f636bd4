"""Patterns that expand multiword tokens which are not in the dictionary."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

_MIN_HOST_LENGTH = 2
_MIN_HOST_COUNT = 2  # distinct hosts of a pattern or an affix
_MAX_SUFFIX_LENGTH = 16
_OPEN_CLASS_FINAL_COUNT = 8  # A suffix that follows this many distinct letters may follow any.
_OPEN_CLASS_RATE = 0.03  # clitics that were seen once, per distinct multiword token
_ENDING_LENGTH = 6
_MIN_ENDING_COUNT = 4  # distinct tokens with an ending that always marks a multiword token
_ACUTE_ACCENT = "\u0301"

_RULES_KEY, _PROCLITICS_KEY, _ENCLITICS_KEY = "rules", "proclitics", "enclitics"
_ENDINGS_KEY, _OPEN_CLASS_KEY = "endings", "is_open_class"


class SuffixRule(NamedTuple):
    """Rewrites `stem + suffix` as the words `stem + host_ending, *clitics`.

    Models store the fields in this order. For `realizar-se-á`, `suffix` is `-se-á`, `host_ending`
    is `á` and `clitics` is `("se",)`.
    """

    suffix: str
    host_ending: str
    clitics: tuple[str, ...]
    removes_accent: bool  # from the stem, as in Spanish "mírala"
    stem_finals: str  # the letters that the stem may end in, or "" for any


@dataclass(frozen=True)
class CliticPatterns:
    """What the multiword tokens of a treebank have in common. All strings are lowercase.

    Attributes:
        rules: The rules for tokens that start with their host.
        proclitics: The words that may precede a host.
        enclitics: The words that may follow a host.
        endings: The values of `get_ending` that only multiword tokens have.
        is_open_class: Whether unseen clitics are to be expected, as in Turkish.
    """

    rules: tuple[SuffixRule, ...]
    proclitics: frozenset[str]
    enclitics: frozenset[str]
    endings: frozenset[str]
    is_open_class: bool

    @classmethod
    def fit(
        cls, expansions: Mapping[str, Sequence[str]], single_words: Iterable[str]
    ) -> CliticPatterns:
        """Learns the patterns.

        Args:
            expansions: The words of each multiword token.
            single_words: The tokens that consist of one word.
        """
        stems_by_rule = defaultdict(set)
        proclitic_counts, enclitic_counts = Counter[str](), Counter[str]()
        ending_counts = Counter[str]()
        for token, words in expansions.items():
            if derivation := _derive_rule(token, words):
                stem, rule = derivation
                stems_by_rule[rule].add(stem)
                ending_counts[get_ending(token)] += 1
            if "".join(words) == token:
                host_index = words.index(max(words, key=len))
                proclitic_counts.update(words[:host_index])
                enclitic_counts.update(words[host_index + 1 :])
        finals_by_clitic = defaultdict[tuple[str, str], set[str]](set)
        for rule, stems in stems_by_rule.items():
            finals_by_clitic[_get_junction(rule)].update(stem[-1] for stem in stems)
        rules = []
        for rule, stems in stems_by_rule.items():
            if len(stems) >= _MIN_HOST_COUNT:
                finals = finals_by_clitic[_get_junction(rule)]
                is_open = len(finals) >= _OPEN_CLASS_FINAL_COUNT or not rule.suffix.isalpha()
                rules.append(rule._replace(stem_finals="" if is_open else "".join(sorted(finals))))
        endings = (key for key, count in ending_counts.items() if count >= _MIN_ENDING_COUNT)
        clitic_counts = [*proclitic_counts.values(), *enclitic_counts.values()]
        return cls(
            tuple(sorted(rules)),
            _select_clitics(proclitic_counts),
            _select_clitics(enclitic_counts),
            frozenset(endings).difference(map(get_ending, single_words)),
            clitic_counts.count(1) > _OPEN_CLASS_RATE * len(expansions),
        )

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> CliticPatterns:
        return cls(
            tuple(
                SuffixRule(suffix, host_ending, tuple(clitics), *conditions)
                for suffix, host_ending, clitics, *conditions in stored[_RULES_KEY]
            ),
            frozenset(stored[_PROCLITICS_KEY]),
            frozenset(stored[_ENCLITICS_KEY]),
            frozenset(stored[_ENDINGS_KEY]),
            stored[_OPEN_CLASS_KEY],
        )

    def to_json(self) -> dict[str, Any]:
        return {
            _RULES_KEY: self.rules,
            _PROCLITICS_KEY: sorted(self.proclitics),
            _ENCLITICS_KEY: sorted(self.enclitics),
            _ENDINGS_KEY: sorted(self.endings),
            _OPEN_CLASS_KEY: self.is_open_class,
        }

    def merge_with(self, other: CliticPatterns) -> CliticPatterns:
        """Adds the rules and clitics of `other`, but not its `endings`.

        `is_open_class` is unreliable on little data, so the side with more clitics decides it.
        """
        larger = max(other, self, key=lambda side: len(side.proclitics) + len(side.enclitics))
        return CliticPatterns(
            tuple(sorted({*self.rules, *other.rules})),
            self.proclitics | other.proclitics,
            self.enclitics | other.enclitics,
            self.endings,
            larger.is_open_class,
        )

    def expand(self, token: str, predicted_words: Sequence[str]) -> list[str]:
        """Splits a token into a host and known clitics.

        Args:
            token: A multiword token.
            predicted_words: `token` as the network splits it. It decides between rules.

        Returns:
            The words, or `[token]` if no pattern matches.
        """
        candidates = list(self._apply_rules(token))
        predicted_clitics = [word.strip("-") for word in predicted_words[1:]]
        for words in candidates:
            if words[1:] == predicted_clitics and len("".join(words)) <= len(token):
                return words
        if self._is_host_with_clitics(predicted_words):
            return list(predicted_words)
        return candidates[0] if candidates else [token]

    @cached_property
    def _rules_by_suffix(self) -> dict[str, list[SuffixRule]]:
        rules_by_suffix = defaultdict(list)
        for rule in sorted(self.rules, key=lambda rule: not rule.removes_accent):
            rules_by_suffix[rule.suffix].append(rule)
        return dict(rules_by_suffix)

    def _apply_rules(self, token: str) -> Iterator[list[str]]:
        """Yields the possible expansions of `token`, longest suffix first."""
        for length in range(max(_MIN_HOST_LENGTH, len(token) - _MAX_SUFFIX_LENGTH), len(token)):
            stem = token[:length]
            for rule in self._rules_by_suffix.get(token[length:], ()):
                host = _remove_accents(stem) if rule.removes_accent else stem
                if rule.removes_accent and host == stem:
                    continue
                if not rule.stem_finals or host[-1] in rule.stem_finals:
                    yield [host + rule.host_ending, *rule.clitics]

    def _is_host_with_clitics(self, words: Sequence[str]) -> bool:
        def are_clitics(parts: Sequence[str], clitics: frozenset[str]) -> bool:
            return all(
                part in clitics or (self.is_open_class and len(part) >= _MIN_HOST_LENGTH)
                for part in parts
            )

        return len(words) > 1 and any(
            len(host) >= _MIN_HOST_LENGTH
            and are_clitics(words[:index], self.proclitics)
            and are_clitics(words[index + 1 :], self.enclitics)
            for index, host in enumerate(words)
        )


def get_ending(token: str) -> str:
    """Returns `token` from its first hyphen, or else its last letters."""
    index = token.find("-")
    return token[index:] if index > 0 else token[-_ENDING_LENGTH:]


def _derive_rule(token: str, words: Sequence[str]) -> tuple[str, SuffixRule] | None:
    """Returns the stem of `token` and the rule that gives `words`, if the host comes first."""
    host, *clitics = words
    unaccented = _remove_accents(token[: len(host)])
    removes_accent = unaccented == host != token[: len(host)]
    stem = host if removes_accent else _get_common_prefix(token, host)
    suffix = token[len(stem) :]
    if len(stem) <= _MIN_HOST_LENGTH or not 0 < len(suffix) <= _MAX_SUFFIX_LENGTH:
        return None
    return stem, SuffixRule(suffix, host[len(stem) :], tuple(clitics), removes_accent, "")


def _get_common_prefix(first: str, second: str) -> str:
    while not first.startswith(second):
        second = second[:-1]
    return second


def _get_junction(rule: SuffixRule) -> tuple[str, str]:
    """Returns a key that is equal for rules whose stems end in the same letters."""
    return rule.host_ending, rule.clitics[0]


def _remove_accents(text: str) -> str:
    decomposed = unicodedata.normalize("NFD", text)
    return unicodedata.normalize("NFC", decomposed.replace(_ACUTE_ACCENT, ""))


def _select_clitics(host_counts: Counter[str]) -> frozenset[str]:
    """Returns the clitics with several hosts. Others may be annotation errors, or names."""
    return frozenset(clitic for clitic, count in host_counts.items() if count >= _MIN_HOST_COUNT)
