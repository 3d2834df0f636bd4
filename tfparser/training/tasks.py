"""Builds the training tasks of the parser and the segmenter: data and dev evaluation."""

import statistics
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial

import keras
import tensorflow as tf

from tfparser.config.budget import compute_budget
from tfparser.config.keys import Config
from tfparser.evaluation.metrics import Comparison
from tfparser.evaluation.models import compare_model
from tfparser.inference.backends.keras_network import create_keras_backend
from tfparser.inference.loading import build_decoder
from tfparser.inference.parser import Parser
from tfparser.inference.pipeline import Pipeline
from tfparser.network.model import Network
from tfparser.network.precision import has_gpu, use_precision
from tfparser.network.segmenter import SegmenterNetwork
from tfparser.network.storage import extract_weights
from tfparser.preprocessing.batches import Boundaries, Encoding
from tfparser.preprocessing.featurizer import Featurizer
from tfparser.preprocessing.form_encoder import PRETRAINED_INPUT
from tfparser.segmentation.features import SegmenterFeaturizer
from tfparser.segmentation.segmenter import Segmenter
from tfparser.segmentation.spacing import generate_raw_text
from tfparser.storage.provenance import Scores
from tfparser.text.sentence import Sentence
from tfparser.training.data.corpora import Corpus, TrainingData
from tfparser.training.data.parser_examples import ParserExamples
from tfparser.training.data.segmenter_examples import SegmenterExamples
from tfparser.training.distillation.pruning import CommonForms
from tfparser.training.loop import Task
from tfparser.training.transfer.strategies import TransferStrategy

# Receives a treebank's name, and returns a parser that follows its conventions.
type ParserFactory = Callable[[str], Parser]

# The head selector dominates the completion of partial trees, as it learns from gold heads only.
_COMPLETION_SELECTION_WEIGHT = 30.0
_MAX_SEGMENTER_PSEUDO_LABELS = 50_000  # sentences, which is more than its epochs can read
# One point of word F1 costs about 2 points of LAS, and one point of sentence F1 about 0.1.
_SEGMENTER_CRITERIA = {"Words": 2.0, "Sentences": 0.1}


def build_parser_network(
    data: TrainingData, config: Config, transfer: TransferStrategy, precision: str
) -> Network:
    """Creates a parser network with random weights, after setting the global random seed.

    Args:
        data: The training data, from which the vocabularies are built.
        config: The model's config.
        transfer: Supplies inherited vocabularies.
        precision: The name of a dtype policy, or `"auto"`.
    """
    featurizer = fit_parser_featurizer(data, config, transfer)
    keras.utils.set_random_seed(config.seed)
    with use_precision(precision):
        network = Network(config, featurizer)
    for layer_name in config.freeze:
        if layer := getattr(network.encoder.source or network.encoder, layer_name):
            layer.trainable = False
    return network


def build_parser_task(data: TrainingData, config: Config, transfer: TransferStrategy) -> Task:
    """Creates the parser network and its training examples.

    Args:
        data: The training and dev data.
        config: The model's config.
        transfer: Supplies inherited vocabularies and initial weights.
    """
    network = build_parser_network(data, config, transfer, config.precision)
    notes = transfer.initialize_parser(network)
    if data.vectors:
        network.encoder.embedder.embeddings[PRETRAINED_INPUT].assign_vectors(data.vectors.table)
    create_parser = build_parser_factory(network)
    dev_network = _create_dev_network(network, config, data)
    create_dev_parser = create_parser if dev_network is None else build_parser_factory(dev_network)
    subword_encoder = network.encoder.pieces if data.backbone else None
    examples = ParserExamples(data.mixture_components, network.featurizer, config, subword_encoder)
    complete_partial_trees = partial(
        examples.complete_partial_trees, complete_trees=partial(_complete_trees, create_parser)
    )
    return Task(
        name="parser",
        network=network,
        notes=notes,
        batches=examples,
        optimizer=config.optimizer,
        learning_rate=config.learning_rate,
        epochs=compute_budget(config, data.word_count).parser_epochs,
        dev_scores=partial(score_parser_on_dev, create_dev_parser, data)
        if data.selects_on_dev
        else None,
        dev_network=dev_network,
        criteria={"LAS": 1.0},
        starts_trained=transfer.parser_starts_trained,
        before_epoch=complete_partial_trees if examples.partial_trees else None,
    )


def build_segmenter_task(data: TrainingData, config: Config, transfer: TransferStrategy) -> Task:
    """Creates the segmenter network and its training examples.

    Args:
        data: The training and dev data.
        config: The model's config.
        transfer: Supplies inherited vocabularies and initial weights.
    """
    data = data.truncate_pseudo_labels(_MAX_SEGMENTER_PSEUDO_LABELS)
    featurizer = _fit_segmenter_featurizer(data, config, transfer)
    keras.utils.set_random_seed(config.seed)
    with use_precision(config.precision):
        network = SegmenterNetwork(config, featurizer)
    dev_network = _create_dev_network(network, config, data)
    get_backend = cache(lambda: create_keras_backend(dev_network or network, Boundaries))

    def score_corpus(corpus: Corpus) -> Scores:
        segmenter = Segmenter(replace(featurizer, treebank=corpus.name), get_backend())
        predictions = segmenter.segment(generate_raw_text(corpus.dev))
        return Comparison(corpus.dev, predictions).compute_f1_scores(_SEGMENTER_CRITERIA)

    epoch_count = compute_budget(config, data.word_count).segmenter_epochs
    return Task(
        name="segmenter",
        network=network,
        notes=transfer.initialize_segmenter(network),
        batches=SegmenterExamples(data.mixture_components, featurizer, config, epoch_count),
        optimizer="adam",
        learning_rate=config.segmenter_learning_rate,
        epochs=epoch_count,
        dev_scores=partial(_average_scores, data, score_corpus) if data.selects_on_dev else None,
        dev_network=dev_network,
        criteria=_SEGMENTER_CRITERIA,
        patience_fraction=1 / 3,
        starts_trained=transfer.segmenter_starts_trained,
    )


def build_parser_factory(network: Network) -> ParserFactory:
    """Returns a factory whose parsers use the weights that `network` has when it is called."""
    get_backend = cache(lambda: create_keras_backend(network, Encoding))

    def create_parser(treebank: str) -> Parser:
        config, featurizer = network.config, network.featurizer
        if treebank in featurizer.treebanks:
            featurizer = replace(featurizer, treebank=treebank)
        decoder = build_decoder(extract_weights(network), config, featurizer)
        return Parser.from_pipeline(Pipeline(config, featurizer, get_backend(), decoder))

    return create_parser


def score_parser(parser: Parser, gold: Sequence[Sentence]) -> Scores:
    """Returns the UAS and LAS of `parser` on `gold`, and its UPOS score if it predicts tags."""
    predicts_upos = "upos" in parser.featurizer.tags and not parser.config.input_columns
    metrics = ["UPOS", "UAS", "LAS"] if predicts_upos else ["UAS", "LAS"]
    return compare_model(parser, gold).compute_f1_scores(metrics)


def score_parser_on_dev(create_parser: ParserFactory, data: TrainingData) -> Scores:
    """Returns the mean scores of the parsers from `create_parser` on the dev sets of `data`."""
    return _average_scores(
        data, lambda corpus: score_parser(create_parser(corpus.name), corpus.dev)
    )


def fit_parser_featurizer(
    data: TrainingData, config: Config, transfer: TransferStrategy
) -> Featurizer:
    """Builds the vocabularies of `data` for `config`, with those that `transfer` inherits."""
    featurizer = Featurizer.fit(data.treebanks, config, transfer.merge_lexicon(data.lexicon))
    featurizer = replace(featurizer, backbone=data.backbone)
    if config.common_forms:
        common_forms = CommonForms.from_sentences(data.sentences, config.common_forms)
        featurizer = common_forms.prune_parser_featurizer(featurizer)
    if data.vectors:
        featurizer = featurizer.add_pretrained_input(
            data.vectors.words, data.vectors.table.shape[1]
        )
    return transfer.merge_parser_featurizer(featurizer)


def _fit_segmenter_featurizer(
    data: TrainingData, config: Config, transfer: TransferStrategy
) -> SegmenterFeaturizer:
    lexicon = transfer.merge_lexicon(data.lexicon)
    languages = {corpus.name: corpus.lang for corpus in data.corpora}
    featurizer = SegmenterFeaturizer.fit(data.treebanks, config, lexicon, languages)
    if config.common_forms:
        common_forms = CommonForms.from_sentences(data.sentences, config.common_forms)
        featurizer = common_forms.prune_segmenter_featurizer(featurizer)
    if config.segmenter_backbone_layers:
        featurizer = replace(featurizer, backbone=data.backbone)
    return transfer.merge_segmenter_featurizer(featurizer)


def _create_dev_network(
    network: keras.Model, config: Config, data: TrainingData
) -> keras.Model | None:
    """Creates a second network if scoring can overlap training, which needs a single GPU."""
    if not (data.selects_on_dev and has_gpu()) or tf.distribute.has_strategy():
        return None
    with use_precision(config.precision):
        return type(network)(config, network.featurizer)


def _complete_trees(
    create_parser: ParserFactory, treebank: str, sentences: list[Sentence]
) -> list[list[int]]:
    """Predicts the missing heads of `sentences`, and keeps the annotated ones."""
    pipeline = create_parser(treebank).pipeline
    arc_decoder = pipeline.decoder.arcs.replace_selection_weight(_COMPLETION_SELECTION_WEIGHT)
    decoder = replace(pipeline.decoder, arcs=arc_decoder, tags=None)
    parser = Parser.from_pipeline(replace(pipeline, decoder=decoder))
    inputs = (
        sentence.copy_without_annotation(["head", *parser.config.input_columns])
        for sentence in sentences
    )
    return [sentence.get_head_ids() for sentence in parser.annotate(inputs, keep="annotated")]


def _average_scores(data: TrainingData, score_corpus: Callable[[Corpus], Scores]) -> Scores:
    """Computes a macro-average, in which a small treebank counts as much as a large one."""
    corpus_scores = [score_corpus(corpus) for corpus in data.corpora if corpus.dev]
    return {
        metric: round(statistics.mean(scores[metric] for scores in corpus_scores), 2)
        for metric in corpus_scores[0]
    }
