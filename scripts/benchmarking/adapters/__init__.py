"""Adapters that give each benchmarked parser the same interface.

An adapter class takes a `model`, and has the methods `parse_file(input_path, output_path)`, from
raw text to CoNLL-U, and `parse_text(text)`, which discards its result.

The constants name them as `module:Class`, so that a worker process imports only one parser.
"""

TFPARSER = "tfparser:TfparserAdapter"
SPACY = "spacy:SpacyAdapter"
SPACY_WITH_LEMMAS = "spacy:SpacyLemmaAdapter"
UDPIPE = "udpipe:UdpipeAdapter"
