import pytest
import spacy
from spacy.pipeline.functions import merge_noun_chunks

import tfparser
from tests.helpers import DEV, format_block, parse_sentences
from tfparser import Document, Sentence, read_conllu


@pytest.mark.parametrize(
    "text",
    ["The farmer can't see a boat. We left.", " We  left.\n\n\tThe cafe\u0301 opened. ", "", " \n"],
)
def test_to_spacy_preserves_text_and_trees(text):
    document = tfparser.load("en")(text)
    doc = document.to_spacy()
    assert doc.text == text
    actual = [
        (token.lemma_, token.pos_, token.dep_.lower(), token.head.lemma_)
        for token in doc
        if not token.is_space
    ]
    assert actual == [
        (word.lemma, word.upos, word.deprel, (word.parent or word).lemma)
        for sentence in document
        for word in sentence
    ]
    assert not document or len(list(doc.sents)) == len(document)
    phrases = [phrase.text for sentence in document for phrase in sentence.noun_phrases()]
    assert [" ".join(chunk.text.split()) for chunk in doc.noun_chunks] == [
        phrase.replace("é", "e\u0301") for phrase in phrases
    ]


def test_to_spacy_keeps_nonconcatenative_contraction_as_one_token():
    corpus = parse_sentences(format_block("1-2:du de/3/case le/3/det pain/0/root/NOUN") * 2)
    doc = Document(sentences=corpus).to_spacy()
    assert doc.text == "du pain du pain"
    expected = [("case", 1), ("ROOT", 1), ("case", 3), ("ROOT", 3)]
    assert [(token.dep_, token.head.i) for token in doc] == expected
    assert [chunk.text for chunk in doc.noun_chunks] == ["pain", "pain"]


def test_noun_chunks_equal_noun_phrases_and_survive_merging():
    document = Document(sentences=read_conllu(DEV))
    expected = [phrase.text for sentence in document for phrase in sentence.noun_phrases()]
    doc = document.to_spacy()
    assert [chunk.text for chunk in doc.noun_chunks] == expected
    assert {chunk.label_ for chunk in doc.noun_chunks} == {"NP"}
    assert [chunk.text for chunk in merge_noun_chunks(doc).noun_chunks] == expected


def test_to_spacy_gives_noun_chunks_without_modifying_vocab():
    vocab = spacy.blank("en").vocab
    iterator = vocab.get_noun_chunks
    corpus = parse_sentences(
        format_block("Sit/0/root/VERB on/4/case/ADP the/4/det/DET wall/1/obl/NOUN")
    )
    doc = Document(sentences=corpus).to_spacy(vocab)
    assert [chunk.text for chunk in doc.noun_chunks] == ["the wall"]
    assert vocab.get_noun_chunks is iterator


def test_noun_chunks_raise_without_tree():
    doc = Document(sentences=[Sentence.from_forms(["a", "wall"])]).to_spacy()
    with pytest.raises(ValueError, match="requires the dependency parse"):
        list(doc.noun_chunks)
