"""Selects the sentences with the lowest confidence, for manual correction."""

from bisect import insort
from collections.abc import Iterable
from operator import itemgetter

from tfparser.text.sentence import Sentence


def select_least_confident(sentences: Iterable[Sentence], count: int) -> list[Sentence]:
    """Returns the `count` distinct `sentences` of lowest mean confidence, the lowest first."""
    selected: list[tuple[float, tuple[str, ...], Sentence]] = []  # sorted by mean confidence
    selected_forms: set[tuple[str, ...]] = set()
    for sentence in sentences:
        confidences = [word.confidence for word in sentence.words]
        if all(confidence is None for confidence in confidences):
            continue
        forms = tuple(word.form for word in sentence.words)
        if forms in selected_forms:
            continue
        # A preserved arc has no confidence, and counts as certain.
        total = sum(1 if confidence is None else confidence for confidence in confidences)
        insort(selected, (total / len(sentence), forms, sentence), key=itemgetter(0))
        selected_forms.add(forms)
        if len(selected) > count:
            _, evicted_forms, _ = selected.pop()
            selected_forms.remove(evicted_forms)
    return [sentence for _, _, sentence in selected]
