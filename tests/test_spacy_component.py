import pickle
from types import SimpleNamespace

import pytest
import spacy
from spacy.tokens import Doc

import tfparser
from tfparser import TfparserError

TEXTS = {
    "en": "The old man gave a red ball to his dog.  She slept in the garden.",
    "de": "Der alte Mann schlug den roten Ball. Sie wohnt in einer kleinen Stadt.",
}


def create_pipeline(language, **config):
    nlp = spacy.blank(language)
    nlp.add_pipe("tfparser", config=config)
    return nlp


def get_chunk_texts(doc):
    return [chunk.text for chunk in doc.noun_chunks]


@pytest.fixture(scope="module")
def english():
    return create_pipeline("en")


@pytest.fixture
def failing_parser(monkeypatch):
    """Makes the component's parser raise for the text "invalid"."""
    parser = tfparser.load("en")

    def validate_text(text):
        if text == "invalid":
            raise TfparserError(text)
        return text

    fake_parser = SimpleNamespace(pipe=lambda texts: parser.pipe(map(validate_text, texts)))
    monkeypatch.setattr("tfparser.api.load", lambda model, precision: fake_parser)


def test_component_gives_parser_trees_and_preserves_context(english):
    ((doc, context),) = english.pipe([(TEXTS["en"], 7)], as_tuples=True)
    expected = tfparser.load("en")(TEXTS["en"]).to_spacy()
    assert [token.dep_ for token in doc] == [token.dep_ for token in expected]
    assert context == 7
    assert "nsubj" in spacy.displacy.render(doc, jupyter=False)


@pytest.mark.parametrize("language", TEXTS)
def test_noun_chunks_equal_noun_phrases_after_serialization(language):
    document = tfparser.load(language)(TEXTS[language])
    expected = [phrase.text for sentence in document for phrase in sentence.noun_phrases()]
    nlp = create_pipeline(language)
    doc = nlp(TEXTS[language])
    assert len(expected) >= 4
    assert get_chunk_texts(doc) == get_chunk_texts(doc.copy()) == expected
    assert get_chunk_texts(Doc(nlp.vocab).from_bytes(doc.to_bytes())) == expected
    assert get_chunk_texts(pickle.loads(pickle.dumps(doc))) == expected


@pytest.mark.parametrize(
    ("language", "model", "expected"),
    [("de", None, "de"), ("xx", None, "auto"), ("de", "en", "en"), ("uk", "auto", "auto")],
)
def test_component_defaults_to_model_of_pipeline_language(monkeypatch, language, model, expected):
    monkeypatch.setattr("tfparser.api.load", lambda model, precision: model)
    nlp = spacy.blank("xx")
    monkeypatch.setattr(nlp, "lang", language)
    assert nlp.add_pipe("tfparser", config={"model": model}).parser == expected


def test_component_rejects_language_without_small_model():
    with pytest.raises(TfparserError, match=r"nlp\.lang='yo'.*yo-accurate"):
        create_pipeline("yo")


@pytest.mark.parametrize("is_set_before_add_pipe", [True, False])
def test_pipe_passes_only_failed_document_to_error_handler(failing_parser, is_set_before_add_pipe):
    failures = []

    def record_failure(name, component, docs, error):
        failures.append((name, [doc.text for doc in docs], type(error)))

    nlp = spacy.blank("en")
    if is_set_before_add_pipe:
        nlp.set_error_handler(record_failure)
    nlp.add_pipe("tfparser", name="ud")
    if not is_set_before_add_pipe:
        nlp.set_error_handler(record_failure)
    docs = list(nlp.pipe(["We left.", "invalid", "They stayed."]))
    assert [doc.text for doc in docs] == ["We left.", "They stayed."]
    assert failures == [("ud", ["invalid"], TfparserError)]


def test_pipe_raises_with_default_error_handler(failing_parser):
    with pytest.raises(TfparserError):
        list(create_pipeline("en").pipe(["We left.", "invalid"]))


def test_component_preserves_entity_ids_and_span_groups(english):
    doc = english.make_doc("The farmer sees a boat.")
    doc.ents = [doc.char_span(18, 22, "VESSEL", kb_id="Q35872", span_id="boat-1")]
    doc.spans["people"] = [doc.char_span(0, 10, "PERSON")]
    doc.cats["rural"] = 1.0
    parsed = english(doc)
    (entity,) = parsed.ents
    assert (entity.text, entity.label_, entity.kb_id_) == ("boat", "VESSEL", "Q35872")
    assert entity.id_ == entity[0].ent_id_ == "boat-1"
    assert [(span.text, span.label_) for span in parsed.spans["people"]] == [
        ("The farmer", "PERSON")
    ]
    assert parsed.cats == {"rural": 1.0}
