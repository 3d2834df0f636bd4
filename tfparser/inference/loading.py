"""Builds pipelines and parsers from a stored model and the backends that run its networks."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

from tfparser.config.keys import Config
from tfparser.decoding.arc_decoders import create_arc_decoder
from tfparser.decoding.decoder import Decoder
from tfparser.decoding.label_decoder import LabelDecoder
from tfparser.decoding.tag_decoder import TagDecoder
from tfparser.decoding.transitions.slot_scorer import SlotProjection, SlotScorer
from tfparser.decoding.transitions.systems import TRANSITION_SYSTEMS
from tfparser.inference.backends import signatures
from tfparser.inference.backends.graph_arrays import load_graph_arrays
from tfparser.inference.backends.onnx_runtime import create_onnx_backend
from tfparser.inference.language_router import IdentifyingRouter
from tfparser.inference.options import DEFAULT_OPTIONS, ParserOptions
from tfparser.inference.parser import Parser
from tfparser.inference.pipeline import Pipeline
from tfparser.preprocessing.batches import Backend, Boundaries, Encoding, Output
from tfparser.preprocessing.featurizer import Featurizer
from tfparser.preprocessing.morphology import build_feature_vocabulary, build_membership_matrix
from tfparser.preprocessing.vocabulary import OTHER_TREEBANK, Vocabulary
from tfparser.segmentation.segmenter import Segmenter
from tfparser.segmentation.uncertainty import has_many_spaced_forms
from tfparser.storage.exports import DECODER, FINGERPRINT_FILE
from tfparser.storage.migrations import migrate_export_tagger, supports_coarse_pass
from tfparser.storage.model_directory import PARSER, SEGMENTER, ModelDirectory
from tfparser.storage.weights import Graphs, Weights
from tfparser.text.sentence import Sentence
from tfparser.treebanks.catalogue import get_treebank_language
from tfparser.utils.fork import defer_fork


@dataclass(frozen=True)
class LoadedModel:
    """A model with backends for its networks, which the pipelines of all its treebanks share.

    Attributes:
        model: The stored config, featurizers and provenance.
        encoder: Runs the encoder network.
        segmenter: Runs the segmenter network, if the model has one.
        weights: The weights of the output heads. They may include those of the encoder.
        name: The name under which the model was loaded.
        version: An export's number, or the start of a model's fingerprint.
        options: The options of its pipelines.
    """

    model: ModelDirectory
    encoder: Backend[Encoding]
    segmenter: Backend[Boundaries] | None
    weights: Weights
    name: str | None = None
    version: str = ""
    options: ParserOptions = DEFAULT_OPTIONS

    @classmethod
    def from_graphs(cls, model: ModelDirectory, graphs: Graphs, precision: str) -> LoadedModel:
        """Loads `model` into ONNX Runtime, with its `graphs` of the given `precision`."""
        if backbone := model.featurizer.backbone:
            _ = backbone.directory  # downloads and validates the backbone once, for all threads

        def load_network(name: str, output_type: type[Output]) -> tuple[Backend[Output], Weights]:
            graph, weights = graphs[name][precision], model.load_weights(name)
            arrays = load_graph_arrays(graph, weights, backbone)
            return create_onnx_backend(graph, arrays, output_type), weights

        # ONNX Runtime and `tokenizers` 1.x release the GIL, so these three steps overlap.
        with ThreadPoolExecutor() as pool:
            parser_future, segmenter_future = pool.submit(load_network, PARSER, Encoding), None
            if model.segmenter_featurizer:
                segmenter_future = pool.submit(load_network, SEGMENTER, Boundaries)
            if backbone:
                _ = backbone.tokenizer
        encoder, weights = parser_future.result()
        segmenter = segmenter_future.result()[0] if segmenter_future else None
        return cls(model, encoder, segmenter, weights.exclude_encoder())

    @classmethod
    def from_export(cls, model: ModelDirectory, predict: signatures.Predict) -> LoadedModel:
        """Loads the export `model`, whose SavedModel `predict` runs locally or on a server."""
        fingerprint = bytes.fromhex((model.path / FINGERPRINT_FILE).read_text())
        encoding, heads = migrate_export_tagger(model.featurizer, model.format_version)
        return cls(
            model,
            signatures.SignatureBackend(
                predict, signatures.ENCODER_SIGNATURE, fingerprint, encoding
            ),
            signatures.SignatureBackend(
                predict, signatures.SEGMENTER_SIGNATURE, fingerprint, Boundaries
            ),
            Weights(model.load_weights(DECODER) | heads),
        )

    def probe_encoder(self) -> None:
        """Runs the encoder on one word, which raises `ServerError` if its server is down."""
        self.encoder(self.model.featurizer.vectorize([Sentence.from_forms(["a"])]))

    def create_pipeline(self, treebank: str | None = None) -> Pipeline:
        """Returns a pipeline that follows the conventions of `treebank`, by default the first."""
        model = self.model.select_treebank(treebank)
        segmenter = None
        if model.segmenter_featurizer and self.segmenter:
            segmenter = Segmenter(
                model.segmenter_featurizer,
                self.segmenter,
                self.options.user_tokens,
                self.options.uses_gpu,
                _uses_coarse_pass(model),
            )
        decoder = build_decoder(self.weights, model.config, model.featurizer)
        return Pipeline(
            model.config,
            model.featurizer,
            self.encoder,
            replace(decoder, user_lexicon=self.options.user_lexicon),
            segmenter,
            _get_language(model),
            self.name,
            self.version,
            self.options,
        )

    def create_parser(self, treebank: str | None = None) -> Parser:
        """Returns a parser. That of a multilingual model routes, unless `treebank` is set."""
        treebanks = self.model.featurizer.languages  # by language
        if treebank or not treebanks or self.model.featurizer.treebank != OTHER_TREEBANK:
            return Parser.from_pipeline(self.create_pipeline(treebank))

        def load_pipeline(language: str) -> Pipeline:
            return replace(
                self.create_pipeline(treebanks.get(language, OTHER_TREEBANK)), language=language
            )

        return Parser(
            IdentifyingRouter(
                treebanks, load_pipeline, OTHER_TREEBANK, is_universal=True, options=self.options
            )
        )


def _uses_coarse_pass(model: ModelDirectory) -> bool:
    """Returns whether the segmenter's backbone may skip text, for the treebank of `model`."""
    featurizer = model.segmenter_featurizer
    if not (featurizer and featurizer.backbone and supports_coarse_pass(model.format_version)):
        return False
    if not featurizer.current_conventions.spaces_in_words:
        return True
    forms = model.featurizer.tables.get_lemma_table(featurizer.treebank).dictionary
    return bool(forms) and not has_many_spaced_forms(forms)


def _get_language(model: ModelDirectory) -> str | None:
    """Returns the language code of the treebank that `model` is set to, if it is known."""
    featurizer, languages = model.featurizer, model.provenance.languages
    if featurizer.languages:
        matches = (
            code for code, name in featurizer.languages.items() if name == featurizer.treebank
        )
        if language := next(matches, None):
            return language
    if len(set(languages)) == 1 and not featurizer.languages:
        return languages[0]
    if featurizer.treebank == OTHER_TREEBANK:
        return OTHER_TREEBANK
    language = get_treebank_language(featurizer.treebank or "")
    return language if language in languages else None


def build_decoder(weights: Weights, config: Config, featurizer: Featurizer) -> Decoder:
    """Builds the NumPy decoder of a model.

    Args:
        weights: The weights of the output heads. Those of the encoder are not read.
        config: The model's configuration.
        featurizer: The model's featurizer, set to one treebank. The decoder predicts only the
            tags and labels of that treebank.

    Returns:
        The decoder of tags, lemmas, arcs and labels.
    """
    target_featurizer = featurizer.restrict_to_language()

    def build_scorer(mlp: Weights, logits: Weights) -> SlotScorer:
        projections = [
            SlotProjection(**layer) for layer in (mlp / "first", mlp / "source") if layer
        ]
        layers = [*mlp.iterate_layers("hidden"), logits]
        return SlotScorer(projections, [layer.apply_dense for layer in layers], config.activation)

    def restrict_classifier(name: str, vocabulary: Vocabulary, subset: Vocabulary) -> Weights:
        """Returns the output layer of the head `name`, with one column per entry of `subset`."""
        layer = weights / name / "logits"
        if name == "feats" and config.separate_features:
            # The score of a FEATS value is the sum of the logits of its features.
            matrix = build_membership_matrix(
                subset, build_feature_vocabulary(vocabulary)
            )  # [values, features]
            with defer_fork():  # a fork during a multithreaded BLAS call deadlocks
                return Weights({key: values @ matrix.T for key, values in layer.items()})
        columns = vocabulary.get_classes(subset.entries)
        return Weights({key: values.take(columns, axis=-1) for key, values in layer.items()})

    arc_decoder = create_arc_decoder(
        TRANSITION_SYSTEMS[config.system],
        config.stack_window,
        config.buffer_window,
        build_scorer(weights / "moves", weights / "moves/logits"),
        (weights / "head_selector/roles").apply_dense if config.head_selection_dim else None,
        config.head_selection_weight,
        config.sure_probability,
    )
    tag_decoder = None
    # A model that reads tags preserves them. Its tag heads are only an auxiliary training loss.
    if target_featurizer.tags and not config.input_columns:
        tag_layers = {
            name: restrict_classifier(name, featurizer.tags[name], vocabulary).apply_dense
            for name, vocabulary in target_featurizer.tags.items()
        }
        tag_decoder = TagDecoder(target_featurizer, tag_layers)
    label_logits = restrict_classifier("labels", featurizer.labels, target_featurizer.labels)
    return Decoder(
        target_featurizer,
        tag_decoder,
        arc_decoder,
        build_scorer(weights / "labels", label_logits),
        weights["labels/tags/embeddings"],
        LabelDecoder(target_featurizer),
    )
