"""The adapter for UDPipe 1."""

from pathlib import Path

from ufal import udpipe

# For the tokenizer, the tagger and the parser. They shorten training but keep the architecture.
_TRAINING_OPTIONS = ("epochs=1", "iterations=1", "iterations=1")


class UdpipeAdapter:
    """Runs the file `model` with UDPipe's default options, in one process."""

    def __init__(self, model: str) -> None:
        self._model = udpipe.Model.load(model)

    def parse_file(self, input_path: Path, output_path: Path) -> None:
        """Parses the text in `input_path`, and writes CoNLL-U to `output_path`."""
        output_path.write_text(self._run_pipeline(input_path.read_text("utf-8")), "utf-8")

    def parse_text(self, text: str) -> None:
        """Parses `text`, and discards the result."""
        self._run_pipeline(text)

    def _run_pipeline(self, text: str) -> str:
        options = udpipe.Pipeline.DEFAULT
        pipeline = udpipe.Pipeline(self._model, "tokenize", options, options, "conllu")
        error = udpipe.ProcessingError()
        conllu = pipeline.process(text, error)
        _raise_if_failed(error)
        return conllu


def train_model(conllu: str, model_path: Path) -> None:
    """Trains for one epoch on `conllu`, which suffices to measure speed. Writes `model_path`."""
    error = udpipe.ProcessingError()
    train, dev = _read_sentences(conllu), udpipe.Sentences()
    model = udpipe.Trainer.train("morphodita_parsito", train, dev, *_TRAINING_OPTIONS, error)
    _raise_if_failed(error)
    model_path.write_bytes(model)


def _read_sentences(conllu: str) -> udpipe.Sentences:
    reader = udpipe.InputFormat.newConlluInputFormat()
    reader.setText(conllu)
    sentences, error = udpipe.Sentences(), udpipe.ProcessingError()
    while reader.nextSentence(sentence := udpipe.Sentence(), error):
        sentences.push_back(sentence)
    _raise_if_failed(error)
    return sentences


def _raise_if_failed(error: udpipe.ProcessingError) -> None:
    if error.occurred():
        raise RuntimeError(error.message)
