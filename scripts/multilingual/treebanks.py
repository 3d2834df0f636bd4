"""Splits the treebanks of the bundled models into training and test sentences."""

import csv
from collections import defaultdict
from collections.abc import Container, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from scripts.synthesis import generate_examples
from tfparser import Sentence, read_conllu
from tfparser.storage.provenance import hash_sentence
from tfparser.training.data.cleaning import clean_sentences
from tfparser.training.data.corpora import Corpus
from tfparser.treebanks.catalogue import get_treebank_language
from tfparser.treebanks.sources import TreebankSource, find_source

# For each language with several treebanks, the most general one. It defines the language's
# conventions and supplies its test file.
MAIN_TREEBANKS = """be_hse cs_cac da_ddt de_gsd en_ewt es_gsd fa_perdt fi_tdt fr_gsd he_iahltwiki
    hr_set ht_autogramm id_gsd is_gc it_markit ka_glc ko_kaist lt_alksnis mr_ufal nl_alpino
    no_bokmaal pl_pud pt_bosque ro_rrt ru_gsd sl_ssj sq_staf sv_talbanken th_tud tr_boun uz_uzudt
    zh_gsd""".split()
# Constructed sentences, learners' language and speech would take training time from ordinary text.
EXCLUDED_TREEBANKS = """en_atis en_ctetex en_eslspok en_pronouns es_coser fr_rhapsodie ht_adolphe
    ko_ksl sl_sst tr_framenet""".split()
# Never trained on. The recipe for thirty sentences is selected on these.
UNSEEN_LANGUAGES = ("bar", "ps", "tt")

_PUD_TEST_SIZE = 200  # the last sentences of PUD, which are translations of each other
_ENGLISH_ROW = {"treebank": "en_ewt", "tag": "r2.16", "licence": "CC BY-SA 4.0"}


@dataclass
class Treebank:
    """A treebank, split into training and test sentences.

    Attributes:
        train_files: Descriptions of the files that `train` was taken from.
        test_file: A description of the file that `test` was taken from.
    """

    name: str
    source: TreebankSource
    release: str
    licence: str
    train: list[Sentence] = field(default_factory=list)
    train_files: list[str] = field(default_factory=list)
    test: list[Sentence] = field(default_factory=list)
    test_file: str = ""

    @property
    def language(self) -> str:
        """The language code."""
        return get_treebank_language(self.name)

    def build_corpus(self, generated: Sequence[Sentence] = ()) -> Corpus:
        """Returns the training sentences, followed by `generated`, with the treebank's credit."""
        credit: dict[str, Any] = {
            "treebank": self.name,
            "release": self.release,
            "licence": self.licence,
            "contributors": self.source.read_contributors(),
            "files": self.train_files,
        }
        return Corpus(
            self.name, self.language, clean_sentences([*self.train, *generated]), [], [credit]
        )

    def read_splits(self, test_ids: Container[str | None] | None) -> None:
        """Reads all files into `train` and `test`.

        Args:
            test_ids: The `sent_id` values of the test file that go into `test`, or None for all.
        """
        for split, (path,) in self.source.files.items():
            train: list[Sentence] = []
            test: list[Sentence] = []
            for sentence in read_conllu(path):
                is_test = split == "test" and (
                    test_ids is None or sentence.comment("sent_id") in test_ids
                )
                (test if is_test else train).append(sentence)
            self.train += train
            self.test += test
            if train:
                self.train_files.append(path.name + (f" but {len(test)} sentences" if test else ""))
            if test:
                self.test_file = path.name + (f", last {len(test)} sentences" if train else "")

    def read_last_ids(self, count: int | None = None) -> set[str | None]:
        """Returns the ids of the last `count` sentences of the test file, by default a fifth."""
        path = self.source.files["test"][0]
        ids = [sentence.comment("sent_id") for sentence in read_conllu(path)]
        return set(ids[-(count or len(ids) // 5) :])


def load_treebanks(
    releases: Path, languages: Container[str] | None = None
) -> dict[str, list[Treebank]]:
    """Reads the treebanks, and removes every test sentence from the training sentences.

    Args:
        releases: The directory that holds `ud-free` and `ud-treebanks-v2.16`.
        languages: The codes of the languages to read, or None for all.

    Returns:
        Each language's treebanks, with the main one first.
    """
    treebanks = _find_treebanks(releases)
    pud_ids = treebanks["en_pud"].read_last_ids(_PUD_TEST_SIZE)
    # These test files repeat another treebank's, in translation or in another script.
    repeated_ids = {"zh_hk": treebanks["yue_hk"].read_last_ids(), "zh_gsdsimp": None}
    by_language: defaultdict[str, list[Treebank]] = defaultdict(list)
    for treebank in sorted(treebanks.values(), key=lambda item: item.name not in MAIN_TREEBANKS):
        if languages is None or treebank.language in languages:
            by_language[treebank.language].append(treebank)

    for group in by_language.values():
        for treebank in group:
            if treebank.name.endswith("_pud"):
                treebank.read_splits(pud_ids)
            elif treebank is not group[0]:
                treebank.read_splits(repeated_ids.get(treebank.name, ()))
            else:
                is_only_file = len(group) == len(treebank.source.files) == 1
                treebank.read_splits(treebank.read_last_ids() if is_only_file else None)
    test_hashes = {
        hash_sentence(sentence) for treebank in treebanks.values() for sentence in treebank.test
    }
    for treebank in treebanks.values():
        treebank.train = [
            sentence for sentence in treebank.train if hash_sentence(sentence) not in test_hashes
        ]
    return dict(sorted(by_language.items()))


def generate_sentences(treebanks: Sequence[Treebank]) -> list[Sentence]:
    """Generates examples of the constructions that one language's `treebanks` lack."""
    sentences = [sentence for treebank in treebanks for sentence in treebank.train]
    return generate_examples(treebanks[0].language, sentences)


def build_corpora(treebanks: Sequence[Treebank]) -> list[Corpus]:
    """Returns one language's training corpora. The generated sentences join the main one."""
    main, *others = treebanks
    corpora = [treebank.build_corpus() for treebank in others if treebank.train]
    return [main.build_corpus(generate_sentences(treebanks)), *corpora]


def _find_treebanks(releases: Path) -> dict[str, Treebank]:
    with (releases / "ud-free" / "manifest.tsv").open(encoding="utf-8") as manifest:
        rows = [(row, releases / "ud-free") for row in csv.DictReader(manifest, delimiter="\t")]
    treebanks = {}
    for row, directory in [*rows, (_ENGLISH_ROW, releases / "ud-treebanks-v2.16")]:
        if (name := row["treebank"]) not in EXCLUDED_TREEBANKS:
            source = find_source(name, None, directory, directory)
            treebanks[name] = Treebank(name, source, row["tag"].removeprefix("r"), row["licence"])
    return treebanks
