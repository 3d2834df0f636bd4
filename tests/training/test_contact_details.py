import gzip
from dataclasses import replace

import numpy as np
import pytest

import tfparser
from tests.helpers import NO_EPOCHS, TINY, TRAIN, format_row, read_stored_text
from tfparser.preprocessing.lemmas import derive_edit_rule
from tfparser.preprocessing.vocabulary import Vocabulary
from tfparser.storage.model_directory import ModelDirectory
from tfparser.training.contact_details import (
    find_contact_details,
    has_contact_detail,
    remove_contact_details,
)

# Every string of a contact detail contains one of these.
SECRETS = ("zqx", "7391", "8264", "9157")
CONTACT_DETAILS = [
    "zqxjane.zqxdoe@zqxmail.example",
    "zqxjohn . zqxroe @ zqxpost . example",
    "https://zqxsite.example/zqxpage",
    "http : / / zqxhost . example / zqxpath",
    "www . zqxshop . example",
    "zqxfirm.de",
    "555-7391-000",
    "+49 ( 30 ) 8264 - 9157",
]


def format_sentence(forms):
    rows = [
        format_row(index, form, int(index > 1), "dep" if index > 1 else "root", form, "NOUN")
        for index, form in enumerate(forms, 1)
    ]
    return "".join(rows) + "\n"


def write_training_file(directory):
    sentences = [format_sentence(["Reach", *text.split(), "soon"]) for text in CONTACT_DETAILS]
    multiword = format_row("1-2", "zqxann@zqxnet.example's") + format_sentence(
        ["zqxann@zqxnet.example", "'s"]
    )
    path = directory / "zqxowner@zqxwork.example.conllu"
    path.write_text(TRAIN.read_text() + "".join([*sentences, multiword]) * 3)
    return path


def find_secrets(model_directory):
    texts = [*read_stored_text(model_directory), (model_directory / "README.md").read_text()]
    texts.append(str(ModelDirectory.open(model_directory).provenance.to_json()))
    texts += [gzip.decompress(path.read_bytes()).decode() for path in model_directory.glob("*.gz")]
    words = "".join(texts).replace('"', " ").lower().split()
    return {word for word in words if any(secret in word for secret in SECRETS)}


def load_weights(model):
    return {name: model.load_weights(name) for name in model.networks}


@pytest.fixture(scope="module")
def uncleaned_model(tmp_path_factory):
    """A model that stores its contact details, as those of earlier versions do."""
    directory = tmp_path_factory.mktemp("uncleaned")
    path = write_training_file(directory)
    # The pieces of a split contact detail cannot be recognized without the training data.
    path.write_text("\n\n".join(filter(is_unsplit, path.read_text().split("\n\n"))))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            "tfparser.training.run.remove_contact_details",
            lambda model, weights, *_: (model, weights),
        )
        return tfparser.train("en", train=path, out=directory / "model", set=TINY | NO_EPOCHS)


def is_unsplit(block):
    return not block.startswith("1\tReach") or block.count("\n") == 2


@pytest.mark.parametrize(
    "text",
    [
        *CONTACT_DETAILS,
        "mailto:jane",
        "jane...@example.com",
        "Jane.Doe@ex",
        "jane(at)example.org",
        "@jane_doe",
        "иван@почта.рф",
        "ｊａｎｅ＠ｅｘａｍｐｌｅ．ｊｐ",
        '<a_href="https://example.com/1">',
        "t.co/abc",
        "example.co.uk",
        "06 12 34 56 78",
        "+7_978_555_12_47",
        "202.555.0134",
        "713/555-5984",
        "٠١٢٣٤٥٦٧٨٩",
    ],
)
def test_has_contact_detail_accepts_addresses_and_phone_numbers(text):
    assert has_contact_detail(text)


@pytest.mark.parametrize(
    "text",
    "@ :/ e.g. Ph.D. m.in. prof.dr. bl.a. and/or km/h 3.14 1999 1,000,000 12:30 a.k.a".split(),
)
def test_has_contact_detail_rejects_ordinary_words(text):
    assert not has_contact_detail(text)


@pytest.mark.slow
def test_train_stores_no_contact_details_of_treebank_lexicon_or_vectors(tmp_path):
    lexicon = tmp_path / "lexicon.tsv"
    lexicon.write_text("geese\tgoose\tNOUN\nzqxbob@example.org\tzqxbob@example.org\tX\n")
    vectors = tmp_path / "vectors.txt"
    vectors.write_text("3 2\nsoon 1 0\nwww.zqxweb.example 0 1\ngoose 1 1\n")
    path = write_training_file(tmp_path)
    output_directory = tfparser.train(
        train=path, lexicon=lexicon, vectors=vectors, out="model", set=TINY | NO_EPOCHS
    )

    assert find_secrets(output_directory) == set()
    model = ModelDirectory.open(output_directory)
    assert find_contact_details(model) == []
    assert {"reach", "soon"} <= set(model.featurizer.inputs["form"].entries)
    assert model.featurizer.inputs["pretrained"].entries == ["soon", "goose"]
    assert model.featurizer.tables.lexicon["geese"]
    document = tfparser.load(output_directory)(f"Reach {CONTACT_DETAILS[0]} soon")
    assert CONTACT_DETAILS[0] in [word.form for word in document.sentences[0].words]


@pytest.mark.parametrize("parameter", ["init_from", "stack_on"])
@pytest.mark.slow
def test_train_inherits_no_contact_details_from_source_model(uncleaned_model, parameter):
    assert find_secrets(uncleaned_model)
    options = {parameter: uncleaned_model}
    assert find_secrets(tfparser.train("en", train=TRAIN, set=NO_EPOCHS, **options)) == set()


@pytest.mark.slow
def test_remove_contact_details_preserves_source_words_seen_only_in_addresses(uncleaned_model):
    model = ModelDirectory.open(uncleaned_model)
    sentences = [tfparser.Sentence.from_forms("Try soon @ example . com".split())]
    for source in (None, model):
        cleaned, _ = remove_contact_details(model, load_weights(model), sentences, source)
        assert ("soon" in cleaned.featurizer.inputs["form"].entries) == bool(source)


@pytest.mark.slow
def test_remove_contact_details_keeps_embeddings_aligned_with_vocabularies(uncleaned_model):
    model = ModelDirectory.open(uncleaned_model)
    weights = load_weights(model)
    assert "zqxjane.zqxdoe@zqxmail.example" in find_contact_details(model)
    cleaned, cleaned_weights = remove_contact_details(model, weights)

    assert find_contact_details(cleaned) == []
    for network, attribute, name, path in (
        ("parser", "featurizer", "form", "encoder/embedder/form/embeddings"),
        ("segmenter", "segmenter_featurizer", "run", "run/embeddings"),
    ):
        before, after = (getattr(version, attribute).inputs[name] for version in (model, cleaned))
        assert len(before) > len(after) == len(cleaned_weights[network][path])
        forms = [*after.entries, "unknown-word"]
        np.testing.assert_array_equal(
            cleaned_weights[network][path][after.get_ids(forms)],
            weights[network][path][before.get_ids(forms)],
        )


@pytest.mark.slow
def test_remove_contact_details_drops_lemma_rule_with_its_class(uncleaned_model):
    model = ModelDirectory.open(uncleaned_model)
    weights = load_weights(model)
    rules = [
        derive_edit_rule("jane", "jane@example.com"),
        *model.featurizer.tags["lemma"].entries[1:],
    ]
    tags = model.featurizer.tags | {"lemma": Vocabulary(rules)}
    model = replace(model, featurizer=replace(model.featurizer, tags=tags))
    cleaned, cleaned_weights = remove_contact_details(model, weights)

    assert cleaned.featurizer.tags["lemma"].entries == rules[1:]
    path = "lemma/logits/kernel"
    np.testing.assert_array_equal(cleaned_weights["parser"][path], weights["parser"][path][:, 1:])


@pytest.mark.slow
def test_remove_contact_details_keeps_contributor_names(uncleaned_model):
    model = ModelDirectory.open(uncleaned_model)
    contributors = [
        "Doe, Jane <jane@example.org>",
        "Roe, R. (https://example.org)",
        "a@example.org",
    ]
    provenance = replace(model.provenance, sources=[{"contributors": contributors}])
    cleaned, _ = remove_contact_details(replace(model, provenance=provenance), load_weights(model))
    assert cleaned.provenance.sources == [{"contributors": ["Doe, Jane", "Roe, R."]}]
