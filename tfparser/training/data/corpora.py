"""Loads and validates the training and dev sentences."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import Any

from tfparser.backbones.backbone import Backbone
from tfparser.errors import InputError, Parameter, ParameterError
from tfparser.preprocessing.featurizer import has_column
from tfparser.preprocessing.vocabulary import Treebanks
from tfparser.storage.provenance import Provenance, hash_sentence, join_common_words
from tfparser.text.confidence import CHECKSUM_KEY, has_confidence, is_uncorrected
from tfparser.text.lexicon import EMPTY_LEXICON, Lexicon, read_lexicon
from tfparser.text.sentence import Sentence
from tfparser.text.validation import (
    validate_required_columns,
    validate_training_sentence,
    validate_tree,
)
from tfparser.text.word import BLANK, UPOS_TAGS, Word
from tfparser.training.contact_details import redact_mail_addresses
from tfparser.training.data.cleaning import clean_sentences, validate_label_spelling
from tfparser.training.data.error_handling import (
    InputErrorHandler,
    handle_input_error,
    raise_input_error,
    read_well_formed_sentences,
)
from tfparser.training.data.vectors import Vectors
from tfparser.treebanks.catalogue import find_treebank, get_treebank_language
from tfparser.treebanks.selection import describe_selection, rank_treebanks
from tfparser.treebanks.sources import resolve_ud_directory, validate_treebank_name
from tfparser.utils.logging import get_logger
from tfparser.version import __version__

_logger = get_logger(__name__)

# The treebank name of pseudo-labeled text, which follows the conventions of the first treebank.
PSEUDO_LABELED = ""
_UNCORRECTED_HINT = f"Correct each one, or delete its `# {CHECKSUM_KEY}` line if it is right."


@dataclass(frozen=True)
class Corpus:
    """The gold sentences of one treebank, or of the user's files."""

    name: str
    lang: str | None
    train: list[Sentence]
    dev: list[Sentence]
    sources: list[dict[str, Any]]  # for the model's provenance
    uncorrected_count: int = 0  # the number of uncorrected parses that were excluded

    def validate_annotation(
        self, input_columns: Sequence[str], on_error: InputErrorHandler = raise_input_error
    ) -> None:
        """Rejects data that would make training fail or give misleading scores.

        Args:
            input_columns: The CoNLL-U columns that the model reads.
            on_error: Receives each error. The default raises it.

        Raises:
            InputError: If a label is misspelled, a tree is invalid, or a required column is empty.
        """
        validate_label_spelling([*self.train, *self.dev], on_error)
        for sentence in self.train:
            with handle_input_error(on_error):
                validate_training_sentence(sentence)
        if self.train and _lacks_heads(self.train):
            on_error(InputError(f"No training word has a HEAD in {self.name}."))
        for column in input_columns:
            if self.train and not has_column(column, _iterate_words(self.train)):
                message = (
                    t"The model reads {column.upper()}, but {self.name} has none. Omit "
                    t"{Parameter('given_tags', True)}, and do not start from a model that reads "
                    t"this column."
                )
                on_error(InputError(message))
        for sentence in self.dev:
            with handle_input_error(on_error):
                validate_tree(sentence)
            with handle_input_error(on_error):
                validate_required_columns(sentence, input_columns)
        if self.dev and _lacks_heads(self.dev):
            on_error(InputError(t"The dev data has no HEADs to evaluate. Omit {Parameter('dev')}."))


@dataclass(frozen=True)
class PseudoLabeledData:
    """Plain text that a teacher model has annotated."""

    sentences: list[Sentence] = field(default_factory=list)
    sources: list[dict[str, Any]] = field(default_factory=list)
    overlap_count: int = 0  # the number of sentences excluded because they overlap the gold data


@dataclass(frozen=True)
class TrainingData:
    """All the data that a model is trained from.

    Attributes:
        corpora: The gold data. By default, the model follows the conventions of the first corpus.
        vectors: Pretrained word vectors.
        lexicon: The user's lexicon.
        lexicon_sources: The provenance of `lexicon`.
        leaked_dev_count: The number of dev sentences that `remove_dev_leaks` has removed.
        backbone: The pretrained transformer, if the config has one.
        pseudo_labeled: A teacher's parses of plain text.

    Raises:
        ParameterError: If two corpora have the same name.
    """

    corpora: list[Corpus]
    vectors: Vectors | None = None
    lexicon: Lexicon = EMPTY_LEXICON
    lexicon_sources: list[dict[str, Any]] = field(default_factory=list)
    leaked_dev_count: int = 0
    backbone: Backbone | None = None
    pseudo_labeled: PseudoLabeledData = field(default_factory=PseudoLabeledData)

    def __post_init__(self) -> None:
        names = [corpus.name for corpus in self.corpora]
        if duplicates := [name for name in names if names.count(name) > 1]:
            raise ParameterError(f"The treebank {duplicates[0]} is named twice.")

    @property
    def train(self) -> list[Sentence]:
        """The gold training sentences of all corpora."""
        return [sentence for corpus in self.corpora for sentence in corpus.train]

    @property
    def dev(self) -> list[Sentence]:
        """The dev sentences of all corpora."""
        return [sentence for corpus in self.corpora for sentence in corpus.dev]

    @property
    def sentences(self) -> list[Sentence]:
        """The gold and the pseudo-labeled training sentences."""
        return self.train + self.pseudo_labeled.sentences

    @property
    def word_count(self) -> int:
        """The number of words in `sentences`."""
        return sum(map(len, self.sentences))

    @property
    def treebanks(self) -> Treebanks:
        """The training sentences by corpus name. The first includes the pseudo-labeled ones."""
        main_corpus, *other_corpora = self.corpora
        main_treebank = {main_corpus.name: main_corpus.train + self.pseudo_labeled.sentences}
        return main_treebank | {corpus.name: corpus.train for corpus in other_corpora}

    @property
    def mixture_components(self) -> Treebanks:
        """The non-empty groups that an epoch mixes: each corpus, and the pseudo-labeled text."""
        components = {corpus.name: corpus.train for corpus in self.corpora}
        components[PSEUDO_LABELED] = self.pseudo_labeled.sentences
        return {name: sentences for name, sentences in components.items() if sentences}

    @property
    def selects_on_dev(self) -> bool:
        """Whether the first corpus has dev data. That of the others cannot select its epoch."""
        return bool(self.corpora[0].dev)

    def remove_dev_leaks(self) -> TrainingData:
        """Returns a copy without dev sentences that are trained on, which reward overfitting."""
        train_hashes = set(map(hash_sentence, self.train))
        corpora = []
        for corpus in self.corpora:
            dev = [
                sentence for sentence in corpus.dev if hash_sentence(sentence) not in train_hashes
            ]
            corpora.append(replace(corpus, dev=dev))
        leaked_count = len(self.dev) - sum(len(corpus.dev) for corpus in corpora)
        return replace(self, corpora=corpora, leaked_dev_count=leaked_count)

    def load_lexicon(self, path: Path, encoding: str) -> TrainingData:
        """Returns a copy with the lexicon at `path`, a text file in `encoding`."""
        valid_tags = {*UPOS_TAGS, *(word.upos for word in _iterate_words(self.train))}
        return replace(
            self,
            lexicon=read_lexicon(path, valid_tags, encoding),
            lexicon_sources=[{"lexicon": path.name, "licence": None}],
        )

    def truncate_pseudo_labels(self, sentence_count: int) -> TrainingData:
        """Returns a copy with only the first `sentence_count` pseudo-labeled sentences."""
        sentences = self.pseudo_labeled.sentences[:sentence_count]
        return replace(self, pseudo_labeled=replace(self.pseudo_labeled, sentences=sentences))

    def build_provenance(self) -> Provenance:
        """Returns the provenance of a model that is trained from scratch on this data."""
        sources = [source for corpus in self.corpora for source in corpus.sources]
        sources += self.pseudo_labeled.sources
        if self.vectors:
            sources.append({"vectors": self.vectors.name, "licence": None})
        if self.backbone:
            sources.append(self.backbone.get_attribution())
        return Provenance(
            __version__,
            list(dict.fromkeys(corpus.lang for corpus in self.corpora)),
            sources + self.lexicon_sources,
            common_words=join_common_words(word.form for word in _iterate_words(self.sentences)),
            sentence_hashes=frozenset(map(hash_sentence, self.train)),
        )

    def generate_summary(self) -> Iterator[str]:
        """Yields log lines with the size of the data, and what each loss or score excludes."""
        train, dev = self.train, self.dev
        yield from _summarize_split("Training", train, "loss", ("lemma", "xpos", "feats"))
        yield from _summarize_split("Dev", dev, "score", ())
        if sentences := self.pseudo_labeled.sentences:
            word_count = sum(map(len, sentences))
            yield f"Model-labelled text: {len(sentences):,} sentences, {word_count:,} words."
        if count := self.pseudo_labeled.overlap_count:
            yield f"  Sentences left out, as they overlap the dev or training data: {count:,}."
        if count := sum(corpus.uncorrected_count for corpus in self.corpora):
            yield (
                f"Sentences left out as uncorrected parses, with `Confidence` in MISC: {count:,}. "
                + _UNCORRECTED_HINT
            )
        if count := sum(map(has_confidence, [*train, *dev])):
            yield f"Sentences with `Confidence` in MISC, used as corrected parses: {count:,}."
        if count := sum(not sentence.has_all_heads for sentence in train):
            yield f"Partial trees, trained on their annotated arcs: {count:,}."
        if self.leaked_dev_count:
            yield f"Dev sentences left out, as also in training: {self.leaked_dev_count:,}."
        if self.lexicon:
            yield f"Lexicon: {len(self.lexicon):,} entries."
        if self.vectors:
            yield "Word vectors: {:,} of {} dimensions.".format(*self.vectors.table.shape)
        if not self.selects_on_dev:
            yield (
                f"No dev data for {self.corpora[0].name}: "
                "all epochs run, and the last weights are kept."
            )


def load_treebanks(
    names: Sequence[str], lang: str | None, release: str | None, ud_dir: str | PathLike[str] | None
) -> list[Corpus]:
    """Loads UD treebanks.

    Args:
        names: The treebanks' names, such as `"en_ewt"`.
        lang: The language whose default treebank is loaded if `names` is empty.
        release: The UD release to download.
        ud_dir: An unpacked release to read instead.

    Returns:
        One corpus for each treebank.

    Raises:
        TfparserError: If a treebank is unknown, or has no training file.
    """
    release_directory = resolve_ud_directory(ud_dir)
    if not names:
        candidate_names = rank_treebanks(str(lang), release_directory, release)
        _logger.info(describe_selection(str(lang), candidate_names))
        names = candidate_names[:1]
    for name in names:
        validate_treebank_name(name, release, release_directory)
    return [_load_treebank(name, release, release_directory) for name in names]


def load_corpus_files(
    train_paths: Sequence[Path],
    dev_paths: Sequence[Path],
    encoding: str,
    lang: str | None = None,
    on_error: InputErrorHandler = raise_input_error,
) -> Corpus:
    """Loads the user's CoNLL-U files, without their uncorrected parses.

    Args:
        train_paths: The training files. The first gives the corpus its name.
        dev_paths: The dev files.
        encoding: The encoding of all files.
        lang: The code of their language, if it is known.
        on_error: Receives each error. The default raises it.

    Raises:
        InputError: If a file is malformed, or has no gold sentence.
    """
    sources = [{"file": path.name, "licence": None} for path in train_paths]
    name = redact_mail_addresses(train_paths[0].stem) if train_paths else "text"
    train, uncorrected_train_count = _read_gold_sentences(train_paths, encoding, on_error)
    dev, uncorrected_dev_count = _read_gold_sentences(dev_paths, encoding, on_error)
    return Corpus(name, lang, train, dev, sources, uncorrected_train_count + uncorrected_dev_count)


def _load_treebank(name: str, release: str | None, release_directory: Path | None) -> Corpus:
    from tfparser.treebanks.builder import load_treebank  # slow to import

    source, train, dev = load_treebank(name, release, release_directory)
    if not train:
        raise ParameterError(
            t"The treebank {name} has no training file in {source.directory}. "
            t"Choose another {Parameter('treebank')}, or pass a file as {Parameter('train')}."
        )
    catalogue_entry = find_treebank(name)
    catalogue_licence = catalogue_entry.licence if catalogue_entry else None
    credit = {
        "treebank": name,
        "release": source.release,
        "licence": source.read_metadata("License") or catalogue_licence or None,
        "contributors": source.read_contributors(),
    }
    return Corpus(
        name, get_treebank_language(name), clean_sentences(train), clean_sentences(dev), [credit]
    )


def _read_gold_sentences(
    paths: Sequence[Path], encoding: str, on_error: InputErrorHandler
) -> tuple[list[Sentence], int]:
    """Returns the sentences of `paths` without uncorrected parses, and the number of those."""
    sentences, uncorrected_count = [], 0
    for path in paths:
        file_sentences = read_well_formed_sentences(path, encoding, on_error)
        gold = [sentence for sentence in file_sentences if not is_uncorrected(sentence)]
        if file_sentences and not gold:
            message = f"{path} has only uncorrected parses, with `Confidence` in MISC."
            on_error(InputError(f"{message} {_UNCORRECTED_HINT}"))
        sentences += gold
        uncorrected_count += len(file_sentences) - len(gold)
    return clean_sentences(sentences, on_error), uncorrected_count


def _summarize_split(
    name: str, sentences: Sequence[Sentence], measure: str, optional_columns: Sequence[str]
) -> Iterator[str]:
    """Yields the size of a split, and the number of missing values that its `measure` ignores."""
    words = list(_iterate_words(sentences))
    if words:
        yield f"{name} data: {len(sentences):,} sentences, {len(words):,} words."
    missing_counts = {
        "UPOS": sum(word.upos == BLANK for word in words),
        "HEAD": sum(word.head is None for word in words),
    }
    for column in optional_columns:
        if has_column(column, words):
            missing_counts[column.upper()] = sum(not word.is_annotated(column) for word in words)
    for column, count in missing_counts.items():
        if count:
            yield f"  Words without {column}: {count:,}; the {measure} ignores missing values."


def _iterate_words(sentences: Sequence[Sentence]) -> Iterator[Word]:
    return (word for sentence in sentences for word in sentence.words)


def _lacks_heads(sentences: Sequence[Sentence]) -> bool:
    return all(word.head is None for word in _iterate_words(sentences))
