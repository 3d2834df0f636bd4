"""Applies the user's lexicon at parse time. Its entries override the model's predictions."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence

from tfparser.config.keys import TAG_COLUMNS
from tfparser.decoding.lexicon_guide import format_features
from tfparser.decoding.tag_decoder import TagDecoder
from tfparser.preprocessing.lemma_tables import NAME_TAG
from tfparser.preprocessing.morphology import split_features
from tfparser.text.columns import BatchColumns
from tfparser.text.lexicon import LexiconEntry
from tfparser.text.word import BLANK, MISSING
from tfparser.text.word_forms import fold_typography
from tfparser.utils.arrays import Floats

ENTRY_COLUMNS = ("lemma", "upos", "feats")


class UserLexicon:
    """Gives each listed word the lemma, UPOS and features of one of its `entries`."""

    def __init__(self, entries: Iterable[LexiconEntry]) -> None:
        self._entries: dict[str, list[LexiconEntry]] = defaultdict(list)
        for entry in entries:
            self._entries[fold_typography(entry.form)].append(entry)

    def override_tags(
        self,
        words: BatchColumns,
        sentence_starts: Sequence[int],
        tag_decoder: TagDecoder | None,
        states: Floats,
        preserved: BatchColumns | None,
    ) -> BatchColumns:
        """Replaces the predicted tags of the listed words.

        Args:
            words: The columns of a batch, after tagging. They are changed in place.
            sentence_starts: The index of each sentence's first word.
            tag_decoder: Chooses among a word's entries, and predicts what they leave open. It is
                None if the model reads its tags from the input.
            states: The tagger's state of each word, for `tag_decoder`.
            preserved: The input's annotations, which take precedence over the entries.

        Returns:
            The tag columns that later steps must not change. Other values are `MISSING`.
        """
        predicted_columns = tag_decoder.columns if tag_decoder else []
        fixed = {
            name: list(preserved[name]) if preserved else [MISSING] * len(words["form"])
            for name in TAG_COLUMNS
        }
        for name in ENTRY_COLUMNS:
            if name not in predicted_columns:  # the parser never replaces such a column
                fixed[name] = [MISSING if value == BLANK else value for value in words[name]]
        candidates = self._find_candidates(words, sentence_starts, fixed["upos"])
        for index, entries in candidates.items():
            tags = list(dict.fromkeys(entry.upos for entry in entries))
            if words["upos"][index] in tags:
                tags = [words["upos"][index]]
            elif tag_decoder and len(tags) > 1:
                tags = [tag_decoder.select_upos(states[index], tags)]
            fixed["upos"][index] = tags[0]
        changed = [index for index in candidates if words["upos"][index] != fixed["upos"][index]]
        if tag_decoder and changed:
            tag_decoder.retag_words(changed, words, states, fixed)

        for index, entries in candidates.items():
            upos, feats = fixed["upos"][index], words["feats"][index]
            features = set(split_features(feats))
            entry = max(
                (entry for entry in entries if entry.upos == upos),
                key=lambda entry: (entry.features <= features, len(entry.features & features)),
            )
            if not entry.features <= features:
                feats = format_features(entry.features)
                if tag_decoder and "feats" in predicted_columns:
                    feats = tag_decoder.complete_features(states[index], upos, entry.features)
            for name, value in zip(ENTRY_COLUMNS, (entry.lemma, upos, feats), strict=True):
                words[name][index] = fixed[name][index] = fixed[name][index] or value
        return fixed

    def _find_candidates(
        self, words: BatchColumns, sentence_starts: Sequence[int], fixed_tags: Sequence[str]
    ) -> dict[int, list[LexiconEntry]]:
        """Returns the entries that apply to each listed word, by the word's index."""
        candidates, forms = {}, words["form"]
        for index, form in enumerate(map(fold_typography, forms)):
            entries = self._entries.get(form)
            if not entries and (entries := self._entries.get(form.lower())):
                # An entry for `apple` does not apply to the name `Apple` inside a sentence.
                start = sentence_starts[bisect_right(sentence_starts, index) - 1]
                follows_word = any(forms[i][:1].isalnum() for i in range(start, index))
                if follows_word and words["upos"][index] == NAME_TAG:
                    continue
            if entries and (upos := fixed_tags[index]):
                entries = [entry for entry in entries if entry.upos == upos]
            if entries:
                candidates[index] = entries
        return candidates
