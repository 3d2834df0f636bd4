"""Completes the decoder's tables of a trained model, from its gold sentences and lemma lists."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import product

from tfparser.decoding.lemmatizer import Lemmatizer
from tfparser.preprocessing import lemma_tables as tables
from tfparser.preprocessing.featurizer import Featurizer
from tfparser.preprocessing.lemma_lists import COMPOUND_SEPARATOR, get_list_name
from tfparser.preprocessing.lemma_tables import LemmaStatistics, LemmaTable
from tfparser.preprocessing.lemmas import (
    build_lemma_dictionary,
    format_lemma_key,
    is_placeholder,
    remove_stress,
)
from tfparser.preprocessing.vocabulary import Treebanks
from tfparser.storage.model_directory import ModelDirectory
from tfparser.text.enhanced_fitting import fit_enhanced_conventions
from tfparser.text.lexicon import Lexicon
from tfparser.text.sentence import Sentence
from tfparser.text.word import BLANK, Word
from tfparser.text.word_forms import fold_lowercase
from tfparser.treebanks.catalogue import get_treebank_language

_MIN_TREEBANK_AGREEMENT = 0.9
_MIN_WORD_LENGTH = 4  # of a form whose ending is counted, so that no whole word is stored
_SAMPLE_SIZE, _SIBLING_SUFFIX_COUNT, _SIBLING_EDIT_COUNT = 250, 100, 32
_MIN_SIBLING_PRECISION = 0.8

type Entry = tuple[str, str, str]  # form, UPOS, lemma
type Observation = tuple[str, str, bool]  # statistic, context, outcome


def fit_decoder_tables(
    model: ModelDirectory,
    gold: Treebanks,
    languages: Mapping[str, str | None] | None = None,
    source: Featurizer | None = None,
) -> ModelDirectory:
    """Returns `model` with lemma tables that use the lemma list of each treebank's language.

    A treebank's gold lemmas win. The gold lemmas of its language's other treebanks fill the gaps.
    Any other entry of the model's dictionary, such as a teacher's, stays only if its lemma is a
    word. Entries that the lemmatizer finds anyway are dropped. The result also has
    `limits_core_arguments` set, and the conventions of `add_enhanced_conventions`.

    Args:
        model: A trained model, with the dictionaries that `Featurizer.fit` built.
        gold: The gold training sentences by treebank. It must have each treebank of `model`.
        languages: The language of each treebank of `gold`, or None for no lemma list. By default,
            it is read from the treebank's name.
        source: The featurizer of a model of the same language that `model` was fine-tuned from.
            Its lemmas count as gold, and its statistics are added.

    Returns:
        The model, with the same networks. It is not saved.
    """
    languages = languages or {name: get_treebank_language(name) for name in gold}
    featurizer, lemma_tables = model.featurizer, dict(model.featurizer.tables.lemmas)
    lexicon = featurizer.tables.lexicon
    for name, trained in featurizer.tables.lemmas.items():
        if not trained or "lemma" not in featurizer.tags:
            continue
        inherited = source.tables.lemmas.get(name, source.lemma_table) if source else LemmaTable()
        statistics, gold_lemmas = _fit_treebank(gold[name], languages[name], lexicon, inherited)
        predictor = _build_lemmatizer(featurizer, LemmaTable({}, statistics))
        dictionary = {
            key: lemma
            for key, lemma in _select_words(trained.dictionary, gold_lemmas, statistics).items()
            if not _look_up_key(predictor, key)
        }
        for other in reversed(list(gold)):
            if other not in featurizer.treebanks and languages[other] == languages[name]:
                other_lemmas = _build_dictionary(gold[other], lexicon, statistics)
                compatible_lemmas = _select_compatible(other_lemmas, gold_lemmas)
                dictionary = _override_entries(dictionary, compatible_lemmas)
        dictionary = _drop_name_errors(_override_entries(dictionary, gold_lemmas), statistics)
        if model.config.common_forms:
            dictionary = _drop_rare_words(dictionary, trained, featurizer)
        if not featurizer.tables.lexicon_miss_rates:  # `LexiconGuide` reads every known form
            dictionary = _drop_predicted_entries(dictionary, predictor)
        lemma_tables[name] = LemmaTable(dict(sorted(dictionary.items())), statistics)
    featurizer = featurizer.replace_tables(lemmas=lemma_tables, limits_core_arguments=True)
    return add_enhanced_conventions(replace(model, featurizer=featurizer), gold, source)


def add_enhanced_conventions(
    model: ModelDirectory, gold: Treebanks, source: Featurizer | None = None
) -> ModelDirectory:
    """Returns `model` with each treebank's conventions for enhanced dependencies.

    Args:
        model: A trained model. Its other tables and its networks are not changed.
        gold: The gold training sentences by treebank, from whose DEPS the conventions are learnt.
        source: The featurizer of a model of the same language that `model` was fine-tuned from.
            Its conventions apply to a treebank without DEPS.

    Returns:
        The model, which is not saved.
    """
    conventions_by_treebank = {}
    for name in model.featurizer.treebanks:
        conventions = fit_enhanced_conventions(gold.get(name, ()))
        if source and not conventions:
            conventions = source.tables.enhanced_conventions.get(name, source.enhanced_conventions)
        if conventions:
            conventions_by_treebank[name] = conventions
    featurizer = model.featurizer.replace_tables(enhanced_conventions=conventions_by_treebank)
    return replace(model, featurizer=featurizer)


def _fit_treebank(
    sentences: Sequence[Sentence], language: str | None, lexicon: Lexicon, inherited: LemmaTable
) -> tuple[LemmaStatistics, dict[str, str]]:
    """Counts in stages, since each statistic depends on the conventions counted before it."""
    statistics = inherited.statistics or LemmaStatistics()

    def add_counts(observations: Iterable[Observation]) -> LemmaStatistics:
        counts: tables.Counts = {}
        for name, context, outcome in observations:
            pair = counts.setdefault(name, {}).setdefault(context, [0, 0])
            pair[0] += outcome
            pair[1] += 1
        return statistics.merge_with(LemmaStatistics(get_list_name(language), counts))

    statistics = add_counts(_observe_particles(sentences))
    dictionary = _build_dictionary(sentences, lexicon, statistics)
    all_entries = _override_entries(inherited.dictionary, dictionary)
    entries = list(_generate_entries(dictionary if inherited.statistics else all_entries))
    statistics = add_counts(_observe_spelling(entries))
    if statistics.list_name:
        entries = [entry for entry in entries if entry[0].isalpha()]
        statistics = add_counts(_observe_endings(entries))
        statistics = add_counts(_observe_prefixes(entries, statistics))
        statistics = add_counts(_observe_agreement(entries, statistics))
        statistics = add_counts(_observe_siblings(entries, statistics))
    return statistics, all_entries


def _build_dictionary(
    sentences: Sequence[Sentence], lexicon: Lexicon, statistics: LemmaStatistics
) -> dict[str, str]:
    """Leaves out stress marks, and the detached particles that the decoder adds to lemmas."""
    if (separator := statistics.particle_separator) is not None:
        sentences = [sentence.copy() for sentence in sentences]
        for verb, particle in _find_particles(sentences):
            verb.lemma = verb.lemma.removeprefix(particle + separator) or verb.lemma
    dictionary = build_lemma_dictionary(sentences, lexicon)
    return {remove_stress(key): remove_stress(lemma) for key, lemma in dictionary.items()}


def _generate_entries(dictionary: Mapping[str, str]) -> Iterator[Entry]:
    for key, lemma in dictionary.items():
        form, upos, *feats = key.split("\t")
        if not feats:
            yield form, upos, lemma


def _override_entries(base: Mapping[str, str], overrides: dict[str, str]) -> dict[str, str]:
    """An overridden word also loses its entries for particular FEATS."""
    remaining = (key for key in base if format_lemma_key(*key.split("\t")[:2]) not in overrides)
    return {key: base[key] for key in remaining} | overrides


def _select_words(
    dictionary: Mapping[str, str], gold: Mapping[str, str], statistics: LemmaStatistics
) -> dict[str, str]:
    """Keeps the entries whose lemma is a gold or listed lemma, where the list can tell."""
    gold_lemmas = {(lemma, upos) for _, upos, lemma in _generate_entries(gold)}
    selected = {}
    for key, lemma in dictionary.items():
        form, upos, *_ = key.split("\t")
        lemma = statistics.remove_detached_particle(form, remove_stress(lemma), upos)
        is_word = (
            upos not in statistics.listed_tags
            or (lemma, upos) in gold_lemmas
            or statistics.is_listed(lemma, upos)
        )
        if is_word and not is_placeholder(form, lemma):
            selected[key] = lemma
    return selected


def _select_compatible(other: dict[str, str], main: Mapping[str, str]) -> dict[str, str]:
    """Drops the entries of `other` for each UPOS in which it often contradicts `main`."""
    shared_counts, equal_counts = Counter[str](), Counter[str]()
    for key in other.keys() & main.keys():
        upos = key.split("\t")[1]
        shared_counts[upos] += 1
        equal_counts[upos] += other[key] == main[key]
    conflicting_tags = {
        upos
        for upos, count in shared_counts.items()
        if equal_counts[upos] < _MIN_TREEBANK_AGREEMENT * count
    }
    return {
        key: lemma for key, lemma in other.items() if key.split("\t")[1] not in conflicting_tags
    }


def _drop_name_errors(dictionary: dict[str, str], statistics: LemmaStatistics) -> dict[str, str]:
    """Treebanks that were lemmatized automatically give names the lemmas of common words."""
    return {
        key: lemma
        for key, lemma in dictionary.items()
        for form, upos, *_ in [key.split("\t")]
        if not statistics.is_common_lemma_of_name(form, lemma, upos)
    }


def _drop_rare_words(
    dictionary: dict[str, str], trained: LemmaTable, featurizer: Featurizer
) -> dict[str, str]:
    """Keeps only forms that the model stores already, since a student holds no rare words."""
    common_forms = {fold_lowercase(form) for form, _, _ in _generate_entries(trained.dictionary)}
    if "form" in featurizer.inputs:
        common_forms.update(map(fold_lowercase, featurizer.inputs["form"].entries))
    keys = (key for key in dictionary if fold_lowercase(key.partition("\t")[0]) in common_forms)
    return {key: dictionary[key] for key in keys}


def _build_lemmatizer(featurizer: Featurizer, table: LemmaTable) -> Lemmatizer:
    return Lemmatizer(featurizer.replace_tables(lemmas={featurizer.treebank: table}))


def _look_up_key(lemmatizer: Lemmatizer, key: str) -> str:
    form, upos, *feats = key.split("\t")
    return lemmatizer.look_up((form, upos, feats[0] if feats else BLANK))


def _drop_predicted_entries(dictionary: dict[str, str], predictor: Lemmatizer) -> dict[str, str]:
    """The case variants and FEATS of a word back off to each other, so they go all or none."""
    groups: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
    for key in dictionary:
        form, upos, *_ = key.split("\t")
        groups[fold_lowercase(form), upos].append(key)
    return {
        key: dictionary[key]
        for keys in groups.values()
        if any(_look_up_key(predictor, key) != dictionary[key] for key in keys)
        for key in keys
    }


def _find_particles(sentences: Iterable[Sentence]) -> Iterator[tuple[Word, str]]:
    """Yields each verb that has a lemma and a detached particle, with the particle's form."""
    for sentence in sentences:
        for word in sentence.words:
            if word.deprel == tables.PARTICLE_RELATION and word.head:
                verb = sentence.words[word.head - 1]
                if verb.upos == tables.VERB_TAG and verb.is_annotated("lemma"):
                    yield verb, word.form.lower()


def _observe_particles(sentences: Sequence[Sentence]) -> Iterator[Observation]:
    for verb, particle in _find_particles(sentences):
        for separator in ("", COMPOUND_SEPARATOR):
            prefix = particle + separator
            is_joined = verb.lemma.startswith(prefix) and not verb.form.lower().startswith(prefix)
            is_marked = verb.lemma.startswith(particle + COMPOUND_SEPARATOR)
            yield tables.JOINS_PARTICLE, separator, is_joined and is_marked == bool(separator)


def _observe_spelling(entries: Sequence[Entry]) -> Iterator[Observation]:
    for form, upos, lemma in entries:
        yield tables.IS_FORM, upos, lemma == form
        if form[:1].isupper():
            yield tables.KEEPS_CAPITAL, upos, lemma[:1].isupper()


def _observe_endings(entries: Sequence[Entry]) -> Iterator[Observation]:
    lemmas: defaultdict[str, set[str]] = defaultdict(set)
    for form, upos, lemma in entries:
        # A lemma that only repeats its form is often a gap in the annotation.
        if lemma != form.lower():
            lemmas[upos].add(lemma)
    for upos, distinct_lemmas in lemmas.items():
        endings = [lemma[-tables.ENDING_LENGTH :] for lemma in sorted(distinct_lemmas)]
        for frequent_ending, count in Counter(endings).most_common(tables.MAX_STORED_ENDINGS):
            for ending in endings if count > 1 else ():
                yield tables.HAS_ENDING, f"{upos}\t{frequent_ending}", ending == frequent_ending


def _observe_prefixes(
    entries: Sequence[Entry], statistics: LemmaStatistics
) -> Iterator[Observation]:
    separator = COMPOUND_SEPARATOR
    lemmas = sorted({lemma for _, upos, lemma in entries if upos == tables.VERB_TAG})
    prefixes = {lemma.partition(separator)[0] for lemma in lemmas if separator in lemma[1:]}
    for prefix in sorted(filter(None, prefixes)):
        for lemma in lemmas:
            if lemma.startswith(prefix) and statistics.is_listed(
                lemma.removeprefix(prefix), tables.VERB_TAG
            ):
                yield tables.MARKS_PREFIX, prefix, lemma.startswith(prefix + separator)


def _observe_agreement(
    entries: Sequence[Entry], statistics: LemmaStatistics
) -> Iterator[Observation]:
    for form, upos, lemma in entries:
        listed_lemma = statistics.find_listed_lemma(form, upos)
        if listed_lemma or upos != tables.NAME_TAG:  # no list has most names
            yield tables.IS_LISTED, upos, statistics.is_listed(lemma, upos)
        if listed_lemma and len(form) >= _MIN_WORD_LENGTH:
            for context in statistics.list_agreement_contexts(form, listed_lemma, upos):
                yield tables.LIST_AGREES, context, listed_lemma == lemma


def _observe_siblings(
    entries: Sequence[Entry], statistics: LemmaStatistics
) -> Iterator[Observation]:
    """Tries frequent suffixes on a sample of verbs, and selects precise edits that cover it."""
    upos = tables.VERB_TAG
    if upos not in statistics.listed_tags or upos not in statistics.closed_endings:
        return
    verbs = [
        (form.lower(), lemma)
        for form, tag, lemma in entries
        if tag == upos and len(form) >= _MIN_WORD_LENGTH and statistics.is_listed(lemma, upos)
    ]
    suffixes = Counter(form[-length:] for form, _ in verbs for length in (1, 2, 3))
    edits = list(product(range(3), dict(suffixes.most_common(_SIBLING_SUFFIX_COUNT))))
    unlisted = [verb for verb in verbs if statistics.find_listed_lemma(verb[0], upos) != verb[1]]
    sample = {*verbs[:: len(verbs) // _SAMPLE_SIZE + 1], *unlisted[:_SAMPLE_SIZE]}
    correct: dict[str, set[str]] = {}
    outcomes: defaultdict[str, list[bool]] = defaultdict(list)
    for removed_length, suffix in edits:
        context, correct_forms = f"{upos}\t{removed_length}\t{suffix}", set()
        for form, lemma in sample:
            sibling = form[: len(form) - removed_length] + suffix
            listed = sibling != form and statistics.find_listed_lemma(sibling, upos)
            if listed and statistics.has_valid_ending(listed, upos):
                outcomes[context].append(listed == lemma)
                if listed == lemma:
                    correct_forms.add(form)
        if len(correct_forms) >= _MIN_SIBLING_PRECISION * (len(outcomes[context]) + 1):
            correct[context] = correct_forms
    covered = set[str]()
    for _ in range(min(_SIBLING_EDIT_COUNT, len(correct))):
        context = max(correct, key=lambda key: (len(correct[key] - covered), len(correct[key])))
        covered |= correct.pop(context)
        yield from ((tables.SIBLING_AGREES, context, outcome) for outcome in outcomes[context])
