"""Removes mail addresses, phone numbers and URLs from a trained model. No TensorFlow.

A model can store a contact detail in two ways. A whole one is recognized by its pattern. A
fragment, such as `jdoe` or `0132`, comes from a tokenizer or from the segmenter's run vocabulary,
and is recognized because the training data has it only inside contact details.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, fields, replace
from itertools import chain, filterfalse
from typing import Any

import regex

from tfparser.preprocessing.constraints import Constraints
from tfparser.preprocessing.featurizer import Featurizer
from tfparser.preprocessing.form_encoder import PRETRAINED_INPUT
from tfparser.preprocessing.lemmas import iterate_tagged_forms
from tfparser.preprocessing.vocabulary import RESERVED_ID_COUNT, Vocabulary
from tfparser.segmentation.conventions import Conventions
from tfparser.segmentation.features import SegmenterFeaturizer, split_into_runs
from tfparser.storage.model_directory import PARSER, SEGMENTER, ModelDirectory
from tfparser.storage.provenance import Provenance
from tfparser.storage.weights import Weights
from tfparser.text.lexicon import Lexicon
from tfparser.text.sentence import NO_SPACE_AFTER, Sentence
from tfparser.text.word_forms import fold_lowercase, fold_typography, get_suffix

_TOP_LEVEL_DOMAINS = """com org net edu gov mil int info biz io app dev xyz eu рф
    ae af al am ar at au az ba bd be bg bo br by ca ch cl cn co cr cu cy cz de dk dz ec ee eg es et
    fi fo fr ge gl gr hk hr hu id ie il in iq ir is it jo jp ke kg kr kz lb lk lt lu lv ly ma md me
    mk mn mt mx my ng nl no np nz pe ph pk pl pt py qa ro rs ru sa se sg si sk su sy th tn tr tv tw
    tz ua uk us uy uz ve vn za""".split()
# A space is allowed beside each separator, where a tokenizer may have inserted one.
_LABEL = r"[\w-]{1,63}+"
_LOCAL_PART = r"[\w%+'-]{1,64}+(?:[ ]?[._+-]{1,3}+[ ]?[\w%+'-]{1,64}+){0,8}+\.{0,3}+"
_HOST = rf"{_LABEL}(?:(?:\.|[ ][.-][ ]){_LABEL}){{1,8}}+"
_PATH = r"\S*+(?:(?:[ ](?=[/.?=&\#:_-])|(?<=[/?=&\#:_-]|[ ]\.)[ ])\S++)*+"
_DIGIT_SEPARATORS = r" ./()_\p{Pd}−"
_MAIL_ADDRESS = rf"(?<![\w%+'-]){_LOCAL_PART}[ ]?(?:@|[(\[]at[)\]])[ ]?{_HOST}"
_CONTACT_DETAIL = regex.compile(
    rf"""{_MAIL_ADDRESS}
    | (?<![\w%+'-])(?:{_LOCAL_PART})?@\w{{2}}\S*+           # a truncated address, or a handle
    | (?<![a-z])(?:[a-z]{{2,12}}+:/|(?:https?|ftp)[ ]?:[ ]?/|mailto[ ]?:|www[ ]?\.){_PATH}
    | (?<![\w-])(?:{_LABEL}\.){{1,8}}[a-z]{{2,24}}+/{_PATH}
    | (?<![\w-])(?:{_LABEL}\.){{0,8}}(?=[\w-]{{3}}){_LABEL}(?:\.co)?
        (?:\.\L<domains>|[ ]\.[ ](?:com|org|net|edu|gov))(?!\w)
    # Seven digits or more. Zeros alone are the mask of a number in a shape or a run.
    | (?=[0{_DIGIT_SEPARATORS}]{{0,40}}+\d)\d(?:[{_DIGIT_SEPARATORS}]{{0,4}}+\d){{6,}}+
    """,
    regex.VERBOSE | regex.IGNORECASE,
    domains=_TOP_LEVEL_DOMAINS,
)
# Every match contains one of these, which is much faster to rule out.
_HINT = regex.compile(r"[@/]|at[)\]]|mailto|www|\. ?\w\w|\d\D{0,4}\d\D{0,4}\d", regex.IGNORECASE)
_MAIL_ADDRESS_IN_NAME = regex.compile(r"[\w.%+'-]{1,64}@[\w-]+(?:\.[\w-]+)+")
_REDACTED = "(removed)"

_PARSER_EMBEDDINGS = "encoder/embedder/"
_STACKED_EMBEDDINGS = "encoder/source/embedder/"
_LEMMA_CLASSIFIER = "lemma/logits/"


def has_contact_detail(text: str) -> bool:
    """Returns whether `text` contains a mail address, a URL or a number of seven digits or more."""
    text = fold_typography(text)
    return bool(_HINT.search(text) and _CONTACT_DETAIL.search(text))


def redact_mail_addresses(name: str) -> str:
    """Replaces each mail address in `name`, which is that of a file or a directory."""
    return _MAIL_ADDRESS_IN_NAME.sub(_REDACTED, name)


def remove_contact_details(
    model: ModelDirectory,
    weights: Mapping[str, Weights],
    sentences: Iterable[Sentence] = (),
    source: ModelDirectory | None = None,
) -> tuple[ModelDirectory, dict[str, Weights]]:
    """Removes contact details from a model's vocabularies, dictionaries, word lists and credits.

    A removed word is read as the unknown word. The graphs must be compiled again, as `save_model`
    does.

    Args:
        model: The trained model.
        weights: The weights of each of its networks, by network name.
        sentences: All of its training sentences, which show the contact details that are split
            over several tokens. Without them, only those in the model's dictionaries are known.
        source: The model that training started from. Its ordinary words are preserved, even if
            `sentences` have them only inside contact details.

    Returns:
        The cleaned model, and its weights without the rows and columns of the removed entries.
    """
    collector = _FragmentCollector()
    for sentence in sentences:
        collector.add_sentence(sentence)
    if not collector.outside:
        collector.add_forms(_iterate_forms(model.featurizer))
    elif source:
        collector.add_forms(_iterate_forms(source.featurizer))
    collector.outside.update(entry.form for entry in model.featurizer.tables.lexicon)
    contact_filter = collector.build_filter()

    featurizer = contact_filter.clean_featurizer(model.featurizer)
    segmenter = model.segmenter_featurizer
    cleaned_weights = {
        PARSER: _select_parser_weights(weights[PARSER], model.featurizer, featurizer)
    }
    if segmenter:
        inputs, segmenter = segmenter.inputs, contact_filter.clean_segmenter(segmenter)
        cleaned_weights[SEGMENTER] = _select_rows(weights[SEGMENTER], "", inputs, segmenter.inputs)
    cleaned_model = replace(
        model,
        featurizer=featurizer,
        segmenter_featurizer=segmenter,
        provenance=contact_filter.clean_provenance(model.provenance),
    )
    return cleaned_model, cleaned_weights


def find_contact_details(model: ModelDirectory) -> list[str]:
    """Lists the strings of `model` that contain a whole contact detail.

    It reads the serialized vocabularies, so it also covers fields that `remove_contact_details`
    does not know. Word shapes such as `aa@aa.aa` are skipped, since they identify nobody.
    """
    featurizer, segmenter = model.featurizer, model.segmenter_featurizer
    inputs = {name: featurizer.inputs[name] for name in featurizer.inputs.keys() - {"shape"}}
    featurizer = replace(featurizer, inputs=inputs)
    stored = [
        featurizer.to_json() | {"common_words": None},
        segmenter and segmenter.to_json(),
        [words.split() for words in featurizer.common_words.values()],
        [list(entry) for entry in featurizer.tables.lexicon],
        model.provenance.common_words.split(),
        [source.get("contributors") for source in model.provenance.sources],
    ]
    names = [name for source in model.provenance.sources for name in _iterate_strings(source)]
    matches = chain(
        filter(has_contact_detail, set(_iterate_strings(stored))),
        filter(_MAIL_ADDRESS_IN_NAME.search, names),
    )
    return sorted(set(matches).difference(featurizer.treebanks))


def _iterate_strings(value: Any) -> Iterator[str]:
    """Yields the strings of a JSON value. A backbone's `name@revision` is no address."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        yield from value
        yield from _iterate_strings([value[key] for key in value if key != "backbone"])
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _iterate_strings(item)


def _iterate_forms(featurizer: Featurizer) -> Iterator[str]:
    """Yields the word forms and lemmas that `featurizer` has stored from its training data."""
    for name in featurizer.inputs.keys() & ("form", "lemma"):
        yield from featurizer.inputs[name].entries
    for table in featurizer.tables.lemmas.values():
        yield from (form for form, _ in iterate_tagged_forms([table.dictionary]))
        yield from table.dictionary.values()
    if featurizer.source:
        yield from _iterate_forms(featurizer.source.featurizer)


@dataclass(frozen=True)
class _ContactFilter:
    """Removes whole contact details, and the strings that occur only inside them."""

    fragments: frozenset[str] = frozenset()  # folded and in lower case
    suffixes: frozenset[str] = frozenset()

    def is_private(self, form: str) -> bool:
        return fold_lowercase(form) in self.fragments or has_contact_detail(form)

    def filter_forms(self, forms: Iterable[str]) -> list[str]:
        return list(filterfalse(self.is_private, forms))

    def clean_featurizer(self, featurizer: Featurizer) -> Featurizer:
        tags, rule_uses, source = (
            dict(featurizer.tags),
            featurizer.tables.rule_uses,
            featurizer.source,
        )
        if "lemma" in tags:
            tags["lemma"] = Vocabulary(filterfalse(has_contact_detail, tags["lemma"].entries))
        if rule_uses:
            rule_uses = {use: rule_uses[use] for use in filterfalse(has_contact_detail, rule_uses)}
        if source:
            source = source._replace(featurizer=self.clean_featurizer(source.featurizer))
        tables = replace(
            featurizer.tables,
            rule_uses=rule_uses,
            lemmas={
                treebank: replace(table, dictionary=self._clean_dictionary(table.dictionary))
                for treebank, table in featurizer.tables.lemmas.items()
            },
            constraints={
                treebank: self._clean_constraints(constraints)
                for treebank, constraints in featurizer.tables.constraints.items()
            },
            lexicon=_clean_lexicon(featurizer.tables.lexicon),
        )
        return replace(
            featurizer,
            inputs=self._clean_inputs(featurizer.inputs),
            tags=tags,
            tables=tables,
            source=source,
            example_forms={
                upos: remaining_forms
                for upos, forms in featurizer.example_forms.items()
                if (remaining_forms := self.filter_forms(forms))
            },
            common_words={
                language: " ".join(self.filter_forms(words.split()))
                for language, words in featurizer.common_words.items()
            },
        )

    def clean_segmenter(self, featurizer: SegmenterFeaturizer) -> SegmenterFeaturizer:
        return replace(
            featurizer,
            inputs=self._clean_inputs(featurizer.inputs),
            conventions={
                treebank: self._clean_conventions(conventions)
                for treebank, conventions in featurizer.conventions.items()
            },
        )

    def clean_provenance(self, provenance: Provenance) -> Provenance:
        return replace(
            provenance,
            common_words=" ".join(self.filter_forms(provenance.common_words.split())),
            sources=list(map(_clean_source, provenance.sources)),
        )

    def _clean_inputs(self, inputs: Mapping[str, Vocabulary]) -> dict[str, Vocabulary]:
        predicates: dict[str, Callable[[str], bool]] = {
            "form": self.is_private,
            "lemma": self.is_private,
            "run": self.is_private,
            "suffix": lambda entry: entry in self.suffixes or has_contact_detail(entry),
            PRETRAINED_INPUT: has_contact_detail,  # these words do not come from the training data
        }
        return dict(inputs) | {
            name: Vocabulary(filterfalse(predicates[name], inputs[name].entries))
            for name in inputs
            if name in predicates
        }

    def _clean_dictionary(self, dictionary: Mapping[str, str]) -> dict[str, str]:
        return {
            key: lemma
            for key, lemma in dictionary.items()
            if not (self.is_private(key.partition("\t")[0]) or self.is_private(lemma))
        }

    def _clean_constraints(self, constraints: Constraints) -> Constraints:
        tables = dict(constraints.tables)
        if "lemmas" in tables:
            tables["lemmas"] = {
                name: {lemma: counts[lemma] for lemma in self.filter_forms(counts)}
                for name, counts in tables["lemmas"].items()
            }
        return replace(constraints, tables=tables)

    def _clean_conventions(self, conventions: Conventions) -> Conventions:
        expander, word_lists = conventions.expander, conventions.rule_set.words
        multiwords = {
            token: words
            for token, words in expander.expansions.items()
            if not any(map(self.is_private, [token, *words]))
        }
        cleaned_lists = {
            key.name: frozenset(self.filter_forms(getattr(word_lists, key.name)))
            for key in fields(word_lists)
        }
        return replace(
            conventions,
            expander=replace(
                expander, expansions=multiwords, certain=expander.certain.intersection(multiwords)
            ),
            rule_set=replace(conventions.rule_set, words=replace(word_lists, **cleaned_lists)),
        )


@dataclass
class _FragmentCollector:
    """Collects the strings that occur inside contact details, and those that occur outside."""

    inside: set[str] = field(default_factory=set)
    outside: set[str] = field(default_factory=set)

    def add_forms(self, forms: Iterable[str]) -> None:
        for form in set(forms):
            (self.inside if has_contact_detail(form) else self.outside).add(form)

    def add_sentence(self, sentence: Sentence) -> None:
        tokens = list(sentence.tokens())
        parts = [
            fold_typography(token.form) + " " * (NO_SPACE_AFTER not in token.misc)
            for token, _ in tokens
        ]
        text = "".join(parts)
        matches = list(_CONTACT_DETAIL.finditer(text)) if _HINT.search(text) else []
        self.inside.update(match[0] for match in matches)
        inside_offsets = {offset for match in matches for offset in range(*match.span())}
        end = 0
        for (token, words), part in zip(tokens, parts, strict=True):
            start, end = end, end + len(part)
            is_inside = matches and not inside_offsets.isdisjoint(range(start, end))
            strings = self.inside if is_inside else self.outside
            strings.add(token.form)
            for word in words:
                strings.update((word.form, word.lemma))

    def build_filter(self) -> _ContactFilter:
        if not self.inside:
            return _ContactFilter()
        inside = set(map(fold_lowercase, self.inside))
        outside = set(filterfalse(has_contact_detail, map(fold_lowercase, self.outside)))
        return _ContactFilter(
            _select_alphanumeric(_add_runs(inside) - _add_runs(outside)),
            _select_alphanumeric(set(map(get_suffix, inside)).difference(map(get_suffix, outside))),
        )


def _add_runs(forms: set[str]) -> set[str]:
    """Returns `forms` with the runs that the segmenter divides them into."""
    return forms.union(split_into_runs(" ".join(forms)))


def _select_alphanumeric(strings: Iterable[str]) -> frozenset[str]:
    return frozenset(string for string in strings if any(map(str.isalnum, string)))


def _clean_lexicon(lexicon: Lexicon) -> Lexicon:
    entries = [
        entry
        for entry in lexicon
        if not (has_contact_detail(entry.form) or has_contact_detail(entry.lemma))
    ]
    return lexicon if len(entries) == len(lexicon) else Lexicon.from_entries(entries)


def _clean_source(source: Mapping[str, Any]) -> dict[str, Any]:
    """Keeps the credit to a source, without addresses in its name or among its contributors."""
    cleaned = {
        key: redact_mail_addresses(value) if isinstance(value, str) else value
        for key, value in source.items()
    }
    if contributors := source.get("contributors"):
        cleaned["contributors"] = list(filter(None, map(_strip_contact_details, contributors)))
    return cleaned


def _strip_contact_details(contributor: str) -> str:
    if not has_contact_detail(contributor):
        return contributor
    words = _CONTACT_DETAIL.sub("\0", fold_typography(contributor)).split()
    return " ".join(word for word in words if "\0" not in word).strip(", ")


def _select_parser_weights(weights: Weights, original: Featurizer, cleaned: Featurizer) -> Weights:
    weights = _select_rows(weights, _PARSER_EMBEDDINGS, original.inputs, cleaned.inputs)
    if original.source and cleaned.source:
        inputs = original.source.featurizer.inputs, cleaned.source.featurizer.inputs
        weights = _select_rows(weights, _STACKED_EMBEDDINGS, *inputs)
    if "lemma" in original.tags:
        classes = original.tags["lemma"].get_classes(cleaned.tags["lemma"].entries)
        for path in weights:
            if path.startswith(_LEMMA_CLASSIFIER):
                weights[path] = weights[path].take(classes, axis=-1)
    return weights


def _select_rows(
    weights: Weights,
    prefix: str,
    original: Mapping[str, Vocabulary],
    cleaned: Mapping[str, Vocabulary],
) -> Weights:
    """Returns a copy of `weights` whose embedding tables under `prefix` match `cleaned`."""
    selected = Weights(weights)
    for name, vocabulary in cleaned.items():
        if len(vocabulary) < len(original[name]):
            path = f"{prefix}{name}/embeddings"
            selected[path] = weights[path][
                [*range(RESERVED_ID_COUNT), *original[name].get_ids(vocabulary.entries)]
            ]
    return selected
