import re
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tfparser
from tests.helpers import format_block, parse_sentences
from tfparser import TfparserError


@pytest.mark.parametrize(
    ("pattern", "message"),
    [
        ("", "column 1: expected `pattern`"),
        ("V -[obj]-> O", "column 1: expected `pattern`"),
        ("pattern { V [] ", "column 16: expected `;` or `}`, but received the end"),
        ("pattern { V [] }\ncommands { del_node V }", "line 2, column 1: graph rewriting"),
        ("global { is_planar }", "column 10: the global property `is_planar`"),
        ("pattern { depth(A,B) > 2 }", "column 11: the function `depth`"),
        ("pattern { e >< f }", "column 11: `e` is not an edge"),
        ("pattern { e: A -> B; e << A }", "column 22: `e` is an edge, but a node is required"),
        ("pattern { e: A -> B; A < e }", "column 26: `e` is an edge"),
        ("pattern { e [upos]; e: A -> B }", "column 11: `e` is an edge"),
        ("pattern { A << e } with { e: A -> B }", "column 16: `e` is not an edge of the pattern"),
        ("pattern { e: A -> B; e: A -> C }", "column 22: the edge `e` is declared twice"),
        ("pattern { e: A -> * }", "column 11: the named edge `e` cannot have `*`"),
        ("pattern { e: A -> B; e.deep = x }", "column 24: the edge feature `deep`"),
        ("pattern { A -[deep=agent]-> B }", "column 15: the edge feature `deep`"),
        ("pattern { A.Number < 3 }", "column 20: numeric comparisons"),
        ("pattern { A.form = meta.text }", "column 20: `meta` supports only"),
        ("pattern { A [textform=du] }", "column 14: the feature `textform`"),
        ("pattern { A [__MISC__Gloss] }", "Write `Gloss`"),
        ("pattern { A [Number[psor]=Sing] }", "`Number__psor`"),
        ("pattern { A [lemma=lexicon.verb] }", "column 27: lexicons are not supported"),
        ("pattern { A [form=.] }", "column 19: expected a value"),
        ("pattern { A [form=/(/] }", "column 19: invalid regular expression"),
        ("pattern { A [form=/((a{999}){999}){999}/] }", "repetition counts exceeds"),
        ('pattern { A [form=re"a|b"] }', "`|` does not have its Perl meaning"),
        ('pattern { A [form=re"a{2}"] }', "`{` does not have its Perl meaning"),
        (r'pattern { A [form=re"\d+"] }', r"`\d` does not have its Perl meaning"),
        (r'pattern { A [form=re"[\w]"] }', r"`[\w]` does not have its Perl meaning"),
    ],
)
def test_search_rejects_unsupported_construct_with_name_and_location(pattern, message):
    with pytest.raises(TfparserError, match=re.escape(message)):
        tfparser.search(pattern, [])


OPERANDS = st.sampled_from(
    "A B$ e f * 2 -1 meta.text A.upos A.__id__ e.label e.length e.2 f.delta length(A,e) "
    'delta(A,B$) !e.length !meta.text obj "x" /x/ [] [upos] e:A f:B$'.split()
)
OPERATORS = st.sampled_from("= <> < <= << >> >< -> ->> -[2=*]-> -[^obj]-> . |".split())


@settings(max_examples=500)
@given(st.tuples(OPERANDS, OPERATORS, OPERANDS), st.sampled_from(["pattern", "without", "global"]))
def test_search_raises_only_tfparser_error_for_arbitrary_clause(tokens, keyword):
    corpus = parse_sentences(format_block("Al/2/nsubj left/0/root unattached"))
    pattern = f"pattern {{ e: A -> C }} {keyword} {{ {' '.join(tokens)} }}"
    with suppress(TfparserError):
        assert all(match["C"].head == match["A"].id for match in tfparser.search(pattern, corpus))
