import json
from dataclasses import replace

from tests.helpers import create_tiny_config
from tests.segmentation.test_multiwords import SPANISH, build_sentences
from tfparser.segmentation.conventions import Conventions, refit_conventions
from tfparser.segmentation.features import SegmenterFeaturizer
from tfparser.segmentation.multiwords import Expander
from tfparser.segmentation.rule_set import RuleSet
from tfparser.segmentation.wordlists import WordLists
from tfparser.text.lexicon import EMPTY_LEXICON
from tfparser.training.distillation.pruning import CommonForms

GOLD = build_sentences(SPANISH)


def test_conventions_survive_json_round_trip():
    conventions = Conventions.fit(GOLD, EMPTY_LEXICON, "es")
    assert Conventions.from_json(json.loads(json.dumps(conventions.to_json()))) == conventions


def test_refit_adds_language_data_and_retains_learned_word_lists():
    rules = RuleSet(WordLists(common=frozenset({"casa"})), {})
    original = Conventions(Expander({"al": ["a", "el"]}), False, rules)
    actual = refit_conventions(original, "es", [GOLD])
    assert actual.rule_set.words.common == {"casa"}
    assert "Sra" in actual.rule_set.words.non_final
    assert actual.expander.expansions == {"al": ["a", "el"]}
    assert actual.expander.expand("cantarlo", ["cantarlo"]) == ["cantar", "lo"]


def test_refit_corrects_or_removes_invalid_dictionary_entries():
    known = {"dejárselo": ["dejár", "se", "l", "o"], "all": ["a", "l", "l"]}
    actual = refit_conventions(Conventions(Expander(known, frozenset(known)), False), "es", [GOLD])
    assert actual.expander.expansions == {"dejárselo": ["dejar", "se", "lo"]}
    assert actual.expander.certain == {"dejárselo"}


def test_refit_lets_network_decide_for_generated_token():
    generated = build_sentences("tomate=toma+te")
    original = Conventions.fit(GOLD + generated, EMPTY_LEXICON)
    actual = refit_conventions(original, "es", [GOLD], generated)
    assert actual.expander.find_certain(["tomate", "al"]).tolist() == [False, True]


def test_extended_retains_patterns_and_groups_of_source_model():
    source = Conventions.fit(GOLD, EMPTY_LEXICON, "es")
    actual = Conventions.fit(build_sentences("casa"), EMPTY_LEXICON).merge_with(source)
    assert actual.rule_set.groups == source.rule_set.groups != frozenset()
    assert actual.expander.expand("cantarlo", ["cantarlo"]) == ["cantar", "lo"]


def test_pruning_retains_patterns_and_built_in_lists():
    featurizer = SegmenterFeaturizer.fit({"de": GOLD}, create_tiny_config(), languages={"de": "de"})
    common_forms = replace(CommonForms.from_sentences(GOLD, 10), names=frozenset({"januar"}))
    actual = common_forms.prune_segmenter_featurizer(featurizer).current_conventions
    assert "Januar" in actual.rule_set.words.after_ordinals
    assert actual.expander.patterns == featurizer.current_conventions.expander.patterns
