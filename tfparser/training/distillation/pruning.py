"""Prunes a student's vocabularies to common words, without names, numbers or addresses."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace

import regex

from tfparser.preprocessing.featurizer import Featurizer
from tfparser.preprocessing.vocabulary import Vocabulary
from tfparser.segmentation.conventions import Conventions
from tfparser.segmentation.features import SegmenterFeaturizer, split_into_runs
from tfparser.segmentation.wordlists import BUILT_IN_FIELDS
from tfparser.text.sentence import Sentence
from tfparser.text.word_forms import fold_lowercase, get_suffix

_NAME_TAGS = ("PROPN", "X")
_NUMBER_OR_ADDRESS = regex.compile(r"\d.*\d.*\d|\w[@/_:]|[@/_:]\w|\w\w\.\w\w")
_NAME_LETTER = regex.compile(r"(?!\p{Hiragana})\p{L}")
# In these scripts, a suffix of three characters can be a full name.
_SYLLABLE_PAIR = regex.compile(r"[\p{Han}\p{Katakana}\p{Hangul}]{2}")
_MIN_FORM_COUNT = 2
# A tagger sometimes tags a name as a noun, so a name only needs this ratio to its other uses.
_MIN_NAME_RATIO = 4
_MAX_ABBREVIATION_LENGTH = 4  # a title such as "Prof." is tagged as a name


@dataclass(frozen=True)
class CommonForms:
    """The forms of words and multiword tokens that a student may store.

    Attributes:
        forms: The most frequent forms that are not in `names`, folded and in lower case.
        names: The forms that are mostly names, numbers or addresses, normalized likewise.
    """

    forms: frozenset[str]
    names: frozenset[str]

    @classmethod
    def from_sentences(cls, sentences: Iterable[Sentence], max_count: int) -> CommonForms:
        """Selects at most `max_count` forms of the tagged `sentences`."""
        counts = Counter[tuple[str, bool]]()  # by form and whether it is tagged as a name
        for sentence in sentences:
            counts.update((word.form, word.upos in _NAME_TAGS) for word in sentence.words)
            for token in sentence.multiword_tokens:
                words = sentence.words[token.first - 1 : token.last]
                counts[token.form, any(word.upos in _NAME_TAGS for word in words)] += 1
        word_counts, name_counts = Counter[str](), Counter[str]()
        for (form, has_name_tag), count in counts.items():
            is_name = has_name_tag or _NUMBER_OR_ADDRESS.search(form)
            (name_counts if is_name else word_counts)[fold_lowercase(form)] += count
        names = frozenset(
            form
            for form, count in name_counts.items()
            if count > _MIN_NAME_RATIO * word_counts[form]
        )
        frequent_forms = [
            form
            for form, count in word_counts.most_common()
            if count >= _MIN_FORM_COUNT and form not in names
        ]
        return cls(frozenset(frequent_forms[:max_count]), names)

    def __contains__(self, form: str) -> bool:
        return fold_lowercase(form) in self.forms

    def prune_parser_featurizer(self, featurizer: Featurizer) -> Featurizer:
        """Returns a copy of `featurizer` that stores only common forms."""
        inputs = dict(featurizer.inputs)
        for name in inputs.keys() & ("form", "lemma"):
            inputs[name] = Vocabulary(form for form in inputs[name].entries if form in self)
        if "suffix" in inputs:
            name_suffixes = set(map(get_suffix, self.names)).difference(map(get_suffix, self.forms))
            full_names = set(filter(_SYLLABLE_PAIR.search, name_suffixes))
            suffixes = inputs["suffix"].entries
            inputs["suffix"] = Vocabulary(entry for entry in suffixes if entry not in full_names)
        lemma_tables = {
            treebank: table.filter_entries(lambda form, _: form in self)
            for treebank, table in featurizer.tables.lemmas.items()
        }
        example_forms = {
            upos: common_forms
            for upos, forms in featurizer.example_forms.items()
            if (common_forms := [form for form in forms if form in self])
        }
        featurizer = featurizer.replace_tables(lemmas=lemma_tables)
        return replace(featurizer, inputs=inputs, example_forms=example_forms)

    def prune_segmenter_featurizer(self, featurizer: SegmenterFeaturizer) -> SegmenterFeaturizer:
        """Returns a copy of `featurizer` without the runs and words that may be names."""
        common_runs = set(split_into_runs(" ".join(self.forms)))
        runs = (
            run
            for run in featurizer.inputs["run"].entries
            if run in common_runs or not (run in self.names or _NAME_LETTER.search(run))
        )
        max_pair_count = 2 * len(self.forms) + 1_000
        pairs = (
            pair
            for pair in featurizer.inputs["pair"].entries[:max_pair_count]
            if pair.isascii() or pair not in self.names
        )
        return replace(
            featurizer,
            inputs=featurizer.inputs | {"run": Vocabulary(runs), "pair": Vocabulary(pairs)},
            conventions={
                treebank: self._prune_conventions(conventions)
                for treebank, conventions in featurizer.conventions.items()
            },
        )

    def _prune_conventions(self, conventions: Conventions) -> Conventions:
        expander, word_lists = conventions.expander, conventions.rule_set.words
        multiwords = {token: words for token, words in expander.expansions.items() if token in self}
        pruned_lists = {
            list_name: frozenset(word for word in words if self._keeps_word(list_name, word))
            for list_name, words in vars(word_lists).items()
            if list_name not in BUILT_IN_FIELDS
        }
        return replace(
            conventions,
            expander=replace(
                expander, expansions=multiwords, certain=expander.certain.intersection(multiwords)
            ),
            rule_set=replace(conventions.rule_set, words=replace(word_lists, **pruned_lists)),
        )

    def _keeps_word(self, list_name: str, word: str) -> bool:
        is_abbreviation = list_name in ("titles", "abbreviations")
        return (
            word in self
            or (list_name != "common" and fold_lowercase(word) not in self.names)
            or (is_abbreviation and len(word) <= _MAX_ABBREVIATION_LENGTH)
        )
