"""The `tfparser search` command."""

import re
from functools import cache

from tfparser import api
from tfparser.cli.language_errors import LanguageErrorReporter
from tfparser.errors import ParameterError
from tfparser.formats.inputs import find_inputs
from tfparser.formats.jsonl import JsonFields
from tfparser.formats.writers import select_output_format
from tfparser.inference.trees import read_trees
from tfparser.searching.counting import MatchCounter
from tfparser.searching.matching import Query
from tfparser.searching.writers import MATCH_WRITERS, write_counts, write_matches
from tfparser.utils.files import DEFAULT_ENCODING, open_output
from tfparser.utils.runtime import tune_interpreter

_KEY_SEPARATOR = re.compile(r",(?![^(]*\))")  # A comma outside `length(X,Y)`.


def search(
    pattern: str,
    *files: str,
    text: str | None = None,
    count: str | None = None,
    group_by: str | None = None,
    model: str | None = None,
    input_format: str | None = None,
    encoding: str = DEFAULT_ENCODING,
    text_field: str = "text",
    id_field: str = "id",
    output: str | None = None,
    output_format: str | None = None,
    overwrite: bool = False,
) -> None:
    """Find a construction in CoNLL-U, or in text, which is parsed first.

    Examples:
      tfparser search 'pattern { V [lemma=give]; V -[iobj]-> R }' treebank.conllu
      tfparser search 'pattern { V -[nsubj]-> S; V -[obj]-> O }' reports --output=who.csv
      tfparser search 'pattern { V -[obl:agent]-> A }' book.txt --count=V.lemma
      tfparser search 'pattern { V -[aux:pass]-> * }' reports --group_by=language

    The pattern is a Grew request. docs/search.md lists the supported constructs.

      --count=V.lemma[,...]  print how often each value occurs among the matches
      --count=S#V#O          the same for each order of these nodes
      --group_by=KEY[,...]   print counts and rates per 1,000 words for each document, file,
                             language, or value of a JSONL field or a CoNLL-U comment
      --output=FILE          default: standard output
      --output_format=NAME   text (each match in its context), conllu, csv, or drawings as html,
                             svg or latex (default: the output's extension, or else text)
      --model, --text, --input_format, --encoding, --text_field, --id_field, --overwrite
                             as in `tfparser parse`
    """
    query = Query(pattern)
    output_format = select_output_format(output, output_format, MATCH_WRITERS)
    count_keys = [] if count is None else _KEY_SEPARATOR.split(count)
    group_keys = [] if group_by is None else [key.strip() for key in group_by.split(",")]
    counter = MatchCounter(query, count_keys, group_keys) if count_keys or group_keys else None
    if counter and output_format not in ("text", "csv"):
        raise ParameterError(
            f"{'--count' if count_keys else '--group_by'} requires --output_format=text or csv. "
            f"Received: {output_format!r}."
        )
    inputs = find_inputs(files, text, input_format, output)
    with (
        LanguageErrorReporter() as on_error,
        open_output(output, overwrite) as stream,
        tune_interpreter(),
    ):
        get_parser = cache(lambda: api.load(model, enhanced=query.uses_enhanced_edges))
        fields = JsonFields(text_field, id_field)
        sentences = read_trees(inputs, get_parser, encoding, fields, on_error)
        if counter:
            table = counter.count_matches(sentences)
            write_counts(table, output_format == "csv", bool(group_keys), stream)
        else:
            write_matches(query, sentences, output_format, stream)
