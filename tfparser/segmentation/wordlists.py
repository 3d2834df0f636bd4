"""The word lists that the segmentation rules consult."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from itertools import pairwise

import regex

from tfparser.segmentation.languages import LanguageProfile
from tfparser.segmentation.spacing import SurfaceToken, get_surface_tokens, has_spacing_annotations
from tfparser.text.lexicon import NEVER_FINAL, SPEECH_VERB, Lexicon
from tfparser.text.sentence import Sentence
from tfparser.text.word_forms import fold_lowercase, fold_typography

_LINKING_TAGS = ("ADP", "AUX", "CCONJ", "DET", "SCONJ")
_OPENING_TAGS = (*_LINKING_TAGS, "ADV", "PRON")
_STEM = regex.compile(r"[\p{L}\p{M}]+(?:\.[\p{L}\p{M}]+)*")
_QUOTATION_END = regex.compile(r"""["'»«–—]""")

# The fields that come only from a `LanguageProfile`, and so contain no training data.
BUILT_IN_FIELDS = ("non_final", "name_prefixes", "before_ordinals", "after_ordinals")
# The stored key of each field of `WordLists`. The keys must never change.
_STORED_KEYS = {
    "common": "common",
    "openers": "openers",
    "linking": "linking",
    "abbreviations": "abbreviations",
    "homographs": "also_words",
    "titles": "titles",
    "speech_verbs": "speech_verbs",
    "non_final": "non_final",
    "name_prefixes": "name_prefixes",
    "before_ordinals": "before_ordinals",
    "after_ordinals": "after_ordinals",
}


class _PeriodContext(Enum):
    SENTENCE_FINAL = auto()
    BEFORE_CAPITAL = auto()
    OTHER = auto()


@dataclass(frozen=True)
class WordLists:
    """Word lists of one treebank. Abbreviations are stored without their final period.

    Attributes:
        common: Words that are usually written in lowercase.
        openers: Function words that start a sentence when they are capitalized.
        linking: Function words that cannot end a heading.
        abbreviations: All abbreviations, in lowercase.
        homographs: Abbreviations that are also words, and so may end a sentence.
        titles: Abbreviations that precede a name, in their original case.
        speech_verbs: Verbs that follow direct speech.
        non_final: See `LanguageProfile`, also for the remaining attributes.
    """

    common: frozenset[str] = frozenset()
    openers: frozenset[str] = frozenset()
    linking: frozenset[str] = frozenset()
    abbreviations: frozenset[str] = frozenset()
    homographs: frozenset[str] = frozenset()
    titles: frozenset[str] = frozenset()
    speech_verbs: frozenset[str] = frozenset()
    non_final: frozenset[str] = frozenset()
    name_prefixes: frozenset[str] = frozenset()
    before_ordinals: frozenset[str] = frozenset()
    after_ordinals: frozenset[str] = frozenset()

    @classmethod
    def fit(cls, sentences: Sequence[Sentence], lexicon: Lexicon) -> WordLists:
        """Learns the lists from `sentences`, and adds the entries of `lexicon`."""
        has_spacing = has_spacing_annotations(sentences)
        token_lists = [get_surface_tokens(sentence, has_spacing) for sentence in sentences]
        inner_counts = Counter(
            fold_typography(token.form) for tokens in token_lists for token in tokens[1:]
        )
        initial_counts = Counter(fold_typography(tokens[0].form) for tokens in token_lists)
        common = {
            form
            for form, count in inner_counts.items()
            if form.islower() and count > inner_counts[form.capitalize()] and _STEM.fullmatch(form)
        }
        tag_counts = Counter(
            (fold_lowercase(token.form), token.upos) for tokens in token_lists for token in tokens
        )

        def has_majority_tag(form: str, tags: Iterable[str]) -> bool:
            capitalized = form.capitalize()
            count = inner_counts[form] + inner_counts[capitalized] + initial_counts[capitalized]
            return 2 * sum(tag_counts[form, tag] for tag in tags) > count

        openers = set()
        for form in common | {form.lower() for form in initial_counts if form.istitle()}:
            capitalized = form.capitalize()
            if inner_counts[capitalized] <= initial_counts[capitalized] + inner_counts[form] / 10:
                openers |= {form} if has_majority_tag(form, _OPENING_TAGS) else set()
            elif has_majority_tag(form, ["PRON"]):  # Always capitalized, like English "I".
                openers.add(capitalized)
        context_counts = Counter(pair for tokens in token_lists for pair in _find_periods(tokens))
        stems = {stem for stem, _ in context_counts}
        final_counts, non_final_counts = Counter[str](), Counter[str]()
        for (stem, context), count in context_counts.items():
            counts = final_counts if context is _PeriodContext.SENTENCE_FINAL else non_final_counts
            counts[stem.lower()] += count
        titles = {
            stem
            for stem in stems
            if len(stem) > 1 and stem.istitle()
            if not context_counts[stem, _PeriodContext.SENTENCE_FINAL]
            if context_counts[stem, _PeriodContext.BEFORE_CAPITAL]
            >= 3 * (context_counts[stem, _PeriodContext.OTHER] + 1)
        }
        verb_counts = Counter(
            verb for sentence in sentences for verb in _find_speech_verbs(sentence)
        )
        entries = [entry for entry in lexicon if entry.form.endswith(".")]
        abbreviations = {entry.form[:-1].lower() for entry in entries} | {
            stem
            for stem, count in non_final_counts.items()
            if count > final_counts[stem] + (stem in common)
        }
        return cls(
            frozenset(common),
            frozenset(openers),
            frozenset(form for form in common if has_majority_tag(form, _LINKING_TAGS)),
            frozenset(abbreviations),
            frozenset(
                stem
                for stem in abbreviations
                if lexicon[stem] or (stem in common and inner_counts[stem] > non_final_counts[stem])
            ),
            frozenset(
                titles | {entry.form[:-1] for entry in entries if entry.has_feature(NEVER_FINAL)}
            ),
            frozenset(verb for verb, count in verb_counts.items() if count > 1)
            | {entry.form.lower() for entry in lexicon if entry.has_feature(SPEECH_VERB)},
        )

    @classmethod
    def from_json(cls, stored: dict[str, list[str]]) -> WordLists:
        return cls(**{name: frozenset(stored.get(key, ())) for name, key in _STORED_KEYS.items()})

    def to_json(self) -> dict[str, list[str]]:
        return {key: sorted(getattr(self, name)) for name, key in _STORED_KEYS.items()}

    def merge_with(self, other: WordLists) -> WordLists:
        """Returns the union of each list with that of `other`."""
        return WordLists(
            **{name: getattr(self, name) | getattr(other, name) for name in _STORED_KEYS}
        )

    def add_profile(self, profile: LanguageProfile, sentences: Sequence[Sentence]) -> WordLists:
        """Returns a copy with the lists of `profile`.

        Args:
            profile: The built-in lists of the language.
            sentences: Sentences that show which of its abbreviations are also words.
        """
        non_final, name_prefixes = profile.non_final.split(), profile.name_prefixes.split()
        non_final += [stem[0].upper() + stem[1:] for stem in non_final]
        abbreviations = {
            stem.lower() for stem in (*profile.abbreviations.split(), *name_prefixes, *non_final)
        }
        word_counts = Counter[str]()
        for sentence in sentences:
            for form, next_form in pairwise(sentence.get_column("form")):
                if form in abbreviations:
                    word_counts[form] += -1 if next_form == "." else 1
        return replace(
            self,
            abbreviations=self.abbreviations | abbreviations,
            homographs=self.homographs | set(+word_counts),
            non_final=frozenset(non_final),
            name_prefixes=frozenset(name_prefixes),
            before_ordinals=frozenset(profile.before_ordinals.split()),
            after_ordinals=frozenset(profile.after_ordinals.split()),
        )

    def opens_sentence(self, word: str) -> bool:
        """Returns whether `word` is a capitalized function word."""
        return word[:1].isupper() and fold_typography(word[0].lower() + word[1:]) in self.openers

    def is_common(self, word: str) -> bool:
        """Returns whether `word` is usually written in lowercase."""
        return fold_lowercase(word) in self.common


def _find_periods(tokens: Sequence[SurfaceToken]) -> Iterator[tuple[str, _PeriodContext]]:
    """Yields each word before a period, whether or not the period is a separate token."""
    for index, token in enumerate(tokens):
        if token.form == "." and index and not tokens[index - 1].space_after:
            stem = tokens[index - 1].form
        elif token.form.endswith("."):
            stem = token.form[:-1]
        else:
            continue
        if _STEM.fullmatch(stem):
            next_text = "".join(next_token.form for next_token in tokens[index + 1 : index + 4])
            if not any(map(str.isalnum, next_text)):
                yield fold_typography(stem), _PeriodContext.SENTENCE_FINAL
            elif next_text[0].isupper():
                yield fold_typography(stem), _PeriodContext.BEFORE_CAPITAL
            else:
                yield fold_typography(stem), _PeriodContext.OTHER


def _find_speech_verbs(sentence: Sentence) -> Iterator[str]:
    """Yields the verbs that closely follow a quotation, as its head or in parataxis."""
    words = sentence.words
    head_ids = {
        word.head for word in words if word.relation == "ccomp" and word.id < (word.head or 0)
    }
    for word in words:
        if word.upos == "VERB" and (word.id in head_ids or word.relation == "parataxis"):
            preceding = [
                fold_typography(other.form) for other in words[max(word.id - 5, 1) : word.id - 1]
            ]
            if any(map(_QUOTATION_END.fullmatch, preceding)) and set(preceding) & set(",?!"):
                yield fold_lowercase(word.form)
