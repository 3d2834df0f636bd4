"""Converts a model of many treebanks into one of many languages, with one inventory for each."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import reduce

from tfparser.preprocessing.constraints import Constraints
from tfparser.preprocessing.featurizer import collect_example_forms
from tfparser.preprocessing.lemmas import iterate_tagged_forms
from tfparser.preprocessing.vocabulary import OTHER_TREEBANK, Treebanks
from tfparser.segmentation.conventions import Conventions
from tfparser.segmentation.wordlists import WordLists
from tfparser.storage.model_directory import ModelDirectory
from tfparser.storage.provenance import join_common_words

# The number of languages that must have a label subtype, or a value of FEATS, for it to be
# allowed in an unknown language.
_MIN_SUBTYPE_LANGUAGES, _MIN_FEATS_LANGUAGES = 15, 2
_MIN_CALIBRATION_ENTRIES = 1_000


def pool_by_language(model: ModelDirectory, data: Mapping[str, Treebanks]) -> ModelDirectory:
    """Merges the tables of each language's treebanks into those of its main treebank.

    Args:
        model: A model that was trained on all treebanks of `data`.
        data: Each language's treebanks. The first is the main one, and wins a conflict.

    Returns:
        The model with one set of tables for each language, and one for unknown languages.
    """
    parser, segmenter = model.featurizer, model.segmenter_featurizer
    assert segmenter
    main_treebanks = {language: next(iter(treebanks)) for language, treebanks in data.items()}
    groups = {main: list(data[language]) for language, main in main_treebanks.items()}
    lemmas = {main: parser.tables.lemmas[main] for main in groups}
    constraints = {
        main: _merge_constraints([parser.tables.constraints[name] for name in names])
        for main, names in groups.items()
    }
    constraints[OTHER_TREEBANK] = _select_shared_constraints(list(constraints.values()))
    # The compiler calibrates on these words, so all languages take turns.
    word_lists = [
        iterate_tagged_forms([table.dictionary])
        for table in lemmas.values()
        if len(table.dictionary) > _MIN_CALIBRATION_ENTRIES
    ]
    interleaved = (word for words in zip(*word_lists, strict=False) for word in words)
    parser = replace(
        parser.replace_tables(lemmas=lemmas, constraints=constraints),
        treebanks=list(groups),
        treebank=OTHER_TREEBANK,
        languages=main_treebanks,
        common_words={language: _list_common_tokens(data[language]) for language in data},
        example_forms=collect_example_forms(interleaved),
    )
    conventions = {
        main: _merge_conventions([segmenter.conventions[name] for name in names])
        for main, names in groups.items()
    }
    segmenter = replace(segmenter, treebank=OTHER_TREEBANK, conventions=conventions)
    return replace(model, featurizer=parser, segmenter_featurizer=segmenter)


def _list_common_tokens(treebanks: Treebanks) -> str:
    sentences = (sentence for treebank in treebanks.values() for sentence in treebank)
    return join_common_words(token.form for sentence in sentences for token, _ in sentence.tokens())


def _merge_constraints(treebanks: Sequence[Constraints]) -> Constraints:
    """Sums the counts. A column that the first treebank lacks is not predicted."""
    table_names = treebanks[0].tables.keys() - {"xpos"}
    total_counts = Counter[tuple[str, str, str]]()
    for constraints in treebanks:
        counts = constraints.to_counts()
        total_counts.update({key: count for key, count in counts.items() if key[0] in table_names})
    return Constraints.from_counts(total_counts)


def _select_shared_constraints(languages: Sequence[Constraints]) -> Constraints:
    """Sums the counts of the features and subtypes that enough languages have."""
    total_counts, language_counts = Counter[tuple[str, str, str]](), Counter[str]()
    for constraints in languages:
        total_counts.update(constraints.to_counts())
        language_counts.update(constraints.get_columns("feats") | constraints.get_columns("side"))

    def is_shared(table_name: str, value: str) -> bool:
        if table_name == "feats":
            return language_counts[value] >= _MIN_FEATS_LANGUAGES
        is_common = ":" not in value or language_counts[value] >= _MIN_SUBTYPE_LANGUAGES
        return table_name != "lemmas" and is_common

    return Constraints.from_counts(
        {key: count for key, count in total_counts.items() if is_shared(key[0], key[2])}
    )


def _merge_conventions(treebanks: Sequence[Conventions]) -> Conventions:
    main, expander = treebanks[0], treebanks[0].expander
    if expander.expansions:  # a language whose main treebank has no multiword tokens gets none
        for conventions in treebanks[1:]:
            expander = expander.merge_with(conventions.expander)
    word_lists = reduce(
        WordLists.merge_with, (conventions.rule_set.words for conventions in treebanks)
    )
    return replace(main, expander=expander, rule_set=replace(main.rule_set, words=word_lists))
