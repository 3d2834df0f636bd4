from tests.helpers import format_block, format_row, parse_sentences
from tfparser.preprocessing.constraints import Constraints


def test_constraints_exclude_pairs_only_with_enough_data():
    two_objects = format_block("a/0/root/VERB b/1/obj/NOUN c/1/obj/NOUN")
    one_of_each = format_block("a/2/nsubj/PRON b/0/root/VERB c/2/advmod/ADV")
    few, many = (
        Constraints.fit(parse_sentences((two_objects + one_of_each) * n)) for n in (1, 400)
    )
    assert [few.is_unique(label) for label in ("csubj", "obj", "advmod")] == [True, False, False]
    assert many.is_unique("advmod")
    arguments = ("upos", ["NOUN", "ADV"], ["advmod"])
    assert few.compute_allowed_labels(*arguments).ravel().tolist() == [True, True]
    assert many.compute_allowed_labels(*arguments).ravel().tolist() == [False, True]
    exception = Constraints.fit(parse_sentences(format_block("a/0/root/VERB b/1/advmod/NOUN")))
    assert exception.merge_with(many).compute_allowed_labels(*arguments).all()


def test_constraints_use_ext_pos_only_if_model_predicts_features():
    fixed = format_row(1, "at", 3, "advmod", upos="ADP", feats="ExtPos=ADV") + format_row(
        2, "least", 1, "fixed"
    )
    rest = format_row(3, "go", 0, "root") + format_row(4, "to", 3, "case", upos="ADP") + "\n"
    allowed = [
        Constraints.fit(parse_sentences((fixed + rest) * 50), has_features)
        .compute_allowed_labels("upos", ["ADP"], ["advmod"])
        .item()
        for has_features in (True, False)
    ]
    assert allowed == [False, True]
