"""The adapter for tfparser."""

from pathlib import Path

import tfparser
from tfparser.formats.inputs import Input
from tfparser.inference.inputs import read_inputs
from tfparser.utils.files import DEFAULT_ENCODING
from tfparser.utils.runtime import tune_interpreter


class TfparserAdapter:
    """Runs `model` as `tfparser parse` does, with the given `precision`."""

    def __init__(self, model: str, precision: str | None = None) -> None:
        self._parser = tfparser.load(model, precision=precision)

    def parse_file(self, input_path: Path, output_path: Path) -> None:
        """Parses the text in `input_path`, and writes CoNLL-U to `output_path`."""
        inputs = [Input.from_name(str(input_path), None)]
        sentences = read_inputs(inputs, self._parser, DEFAULT_ENCODING)
        with tune_interpreter(), output_path.open("w", encoding="utf-8") as stream:
            tfparser.write_conllu(self._parser.annotate(sentences, links=False), stream)

    def parse_text(self, text: str) -> None:
        """Parses `text`, and discards the result."""
        self._parser(text)
