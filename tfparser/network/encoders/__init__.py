"""Provides the encoders, which map a `Batch` to an `Encoding`."""

from tfparser.network.encoders.bilstm import BiLstmEncoder
from tfparser.network.encoders.transformer import TransformerEncoder

# The values of the config key `encoder`. Each class takes a config and a featurizer.
ENCODERS = {"bilstm": BiLstmEncoder, "transformer": TransformerEncoder}
