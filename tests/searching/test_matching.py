from itertools import combinations, permutations, repeat

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tfparser
from tests.helpers import format_block, format_row, generate_trees, parse_sentences
from tfparser import Sentence, TfparserError, Word

ANCHOR = Word(0, "__0__")


def is_descendant(descendant, ancestor, words):
    while descendant.head is not None:
        if (descendant := words[descendant.head]) is ancestor:
            return True
    return False


# The reference semantics of each clause. `words` is indexed by id, and starts with the anchor.
CLAUSES = {
    "{0} []": lambda x, y, words: True,
    "{0} [upos=NOUN]": lambda x, y, words: x.upos == "NOUN",
    "{0} [upos=NOUN|VERB, !Case]": lambda x, y, words: (
        x.upos in ("NOUN", "VERB") and x.feats == "_"
    ),
    "{0} [Case<>Nom]": lambda x, y, words: x.feats == "Case=Acc",
    "{0} [Case] | [upos=VERB]": lambda x, y, words: x.feats != "_" or x.upos == "VERB",
    '{0} [form=re"a.*"]': lambda x, y, words: x.form[0] == "a",
    "!{0}.Case": lambda x, y, words: x.feats == "_",
    "{0}.upos = {1}.upos": lambda x, y, words: x.upos == y.upos,
    "{0}.Case <> {1}.Case": lambda x, y, words: len({x.feats, y.feats} - {"_"}) == 2,
    "{0} -> {1}": lambda x, y, words: y.head == x.id,
    "{0} -[obj|obl:arg]-> {1}": lambda x, y, words: y.head == x.id and y.deprel != "obl",
    "{0} -[^obj]-> {1}": lambda x, y, words: y.head == x.id and y.deprel != "obj",
    "{0} -[1=obl, !2]-> {1}": lambda x, y, words: y.head == x.id and y.deprel == "obl",
    "{0} -[obl]-> *": lambda x, y, words: any(
        word.head == x.id and word.deprel == "obl" for word in words
    ),
    "* -[1=obl]-> {0}": lambda x, y, words: x.deprel.startswith("obl"),
    "{0} ->> {1}": lambda x, y, words: is_descendant(y, x, words),
    "{0} < {1}": lambda x, y, words: x.id + 1 == y.id,
    "{0} >> {1}": lambda x, y, words: x.id > y.id,
    "length({0},{1}) >= 2": lambda x, y, words: abs(x.id - y.id) >= 2,
    "delta({0},{1}) = -2": lambda x, y, words: x.id - y.id == 2,
}


def generate_blocks(names):
    clause = st.tuples(st.sampled_from(list(CLAUSES)), st.permutations(names))
    return st.lists(clause, min_size=1, max_size=3)


def match_exhaustively(clauses, bindings, words):
    names = (name for text, names in clauses for name in names[: 1 + ("{1}" in text)])
    free_names = [name for name in dict.fromkeys(names) if name not in bindings]
    free_words = [word for word in words if word not in bindings.values()]
    for selected_words in permutations(free_words, len(free_names)):
        extended = bindings | dict(zip(free_names, selected_words, strict=True))
        if all(CLAUSES[text](extended[x], extended.get(y), words) for text, (x, y, *_) in clauses):
            yield extended


def find_ids(request, source):
    return [tuple(word.id for word in match.values()) for match in tfparser.search(request, source)]


@settings(max_examples=400)
@given(
    generate_trees(6),
    st.randoms(),
    generate_blocks("ABC"),
    st.lists(st.tuples(st.booleans(), generate_blocks("ABCD")), max_size=2),
)
def test_search_agrees_with_exhaustive_matcher(heads, random, pattern, filters):
    words = [
        Word(
            word_id,
            random.choice(["a", "ab", "ba"]),
            upos=random.choice(["NOUN", "VERB", "X"]),
            feats=random.choice(["_", "Case=Nom", "Case=Acc"]),
            head=head,
            deprel=random.choice(["obj", "obl", "obl:arg"]),
        )
        for word_id, head in enumerate(heads[1:], 1)
    ]
    items = [("pattern", pattern)]
    items += [("with" if is_required else "without", clauses) for is_required, clauses in filters]
    request = " ".join(
        f"{keyword} {{ {'; '.join(text.format(*names) for text, names in clauses)} }}"
        for keyword, clauses in items
    )
    nodes = [ANCHOR, *words]
    expected = [
        bindings
        for bindings in match_exhaustively(pattern, {}, nodes)
        if all(
            any(match_exhaustively(clauses, bindings, nodes)) == is_required
            for is_required, clauses in filters
        )
    ]
    assert [dict(match) for match in tfparser.search(request, Sentence(words))] == expected


# The edge from "book" to "about" crosses the one from "read" to "today".
(NONPROJECTIVE,) = parse_sentences(
    "# sent_id = first\n"
    + format_block(
        "Al/2/nsubj/PROPN read/0/root/VERB a/4/det/DET book/2/obj/NOUN today/2/obl:tmod/NOUN "
        "about/4/nmod/ADP"
    )
)


@pytest.mark.parametrize(
    ("clauses", "expected"),
    [
        ("e: V -[obj]-> O; X << e", [(2, 4, 3)]),
        ("X << e; e: V -[obj]-> O", [(3, 4, 2)]),
        ("e: V -[obj]-> O; e >> X", [(2, 4, 3)]),
        ("e: V -[1=obl]-> O } without { X [upos=DET]; X << e", []),
        ("e: V -[nsubj|obj]-> O } with { X << e", [(2, 4)]),
        ("e: A -> B$; f: C$ -[nmod]-> D; e >< f", [(2, 5, 4, 6)]),
        ("e: A$ -> B$; f: C -[obj]-> D; e << f", [(4, 3, 2, 4)]),
        ("e: A$ -> B$; f: C -[obj]-> D; e <> f", [(0, 2, 2, 4), (2, 1, 2, 4), (4, 6, 2, 4)]),
        ("e: A -> B; e.label = obl:tmod", [(2, 5)]),
        ("e: A -> B; e.2 = tmod", [(2, 5)]),
        ("e: A -> B; e.length > 2", [(2, 5)]),
        ("e: A -> B; e.delta = -1", [(2, 1), (4, 3)]),
        ("e: A -[det]-> B; f: A -> C; e.label <> f.label", [(4, 3, 6)]),
    ],
)
def test_named_edge_is_constrained_as_edge(clauses, expected):
    assert find_ids(f"pattern {{ {clauses} }}", NONPROJECTIVE) == expected


@pytest.mark.parametrize(
    ("clauses", "expected"),
    [
        ("H -[root]-> V", [(0, 2)]),
        ("H -[1=root]-> V", [(0, 2)]),
        ("H -> V; V [upos=VERB]", [(0, 2)]),
        ("H [upos]; H -> V; V [upos=VERB]", []),
        ("X [!upos]", [(0,)]),
        ("X [form=__0__]; X < Y", [(0, 1)]),
        ("X -[root]-> *", [(0,)]),
        ("X ->> Y; Y [upos=DET]", [(0, 3), (2, 3), (4, 3)]),
        ("V [upos=VERB] } without { H -> V", []),
    ],
)
def test_anchor_node_is_head_of_root(clauses, expected):
    assert find_ids(f"pattern {{ {clauses} }}", NONPROJECTIVE) == expected


def test_anchor_node_supports_tree_navigation():
    (match,) = tfparser.search("pattern { H -[root]-> V }", NONPROJECTIVE)
    assert (match["H"].form, match["H"].children, match["H"].parent) == (
        "__0__",
        [match["V"]],
        None,
    )


@pytest.mark.parametrize(
    ("clauses", "expected"),
    [
        ("A [upos=NOUN]; B [upos=NOUN]", [(4, 5), (5, 4)]),
        ("A [upos=NOUN]; B$ [upos=NOUN]", [(4, 4), (4, 5), (5, 4), (5, 5)]),
        ("A [upos=NOUN]; B [upos=NOUN]; A.__id__ < B.__id__", [(4, 5)]),
    ],
)
def test_matching_is_injective_unless_name_ends_in_dollar(clauses, expected):
    assert find_ids(f"pattern {{ {clauses} }}", NONPROJECTIVE) == expected


@pytest.mark.parametrize(
    ("request_text", "expected"),
    [
        ("global { is_not_projective }", ["first"]),
        ("global { is_projective; is_tree }", ["second"]),
        ("global { is_forest; is_not_tree }", ["partial"]),
        ("global { is_cyclic }", ["cycle"]),
        ('global { sent_id = "first" | "cycle" }', ["first", "cycle"]),
        ("global { genre = * }", ["second"]),
        ("global { !genre; is_tree }", ["first"]),
        ('pattern { * -[root]-> V; meta.sent_id = re"s.*" }', ["second"]),
        ("pattern { * -[root]-> V } without { meta.sent_id <> partial }", ["partial"]),
    ],
)
def test_global_constraints_select_sentences(request_text, expected):
    cyclic = Sentence([Word(1, "a", head=2), Word(2, "b", head=1)], ["# sent_id = cycle"])
    corpus = parse_sentences(
        "# sent_id = second\n# genre = news\n"
        + format_block("Al/2/nsubj left/0/root")
        + "# sent_id = partial\n"
        + format_block("Al left/0/root")
    )
    matches = tfparser.search(request_text, [NONPROJECTIVE, *corpus, cyclic])
    assert [match.sentence.comment("sent_id") for match in matches] == expected


@given(generate_trees(7))
def test_is_projective_agrees_with_definition(heads):
    words = [Word(word_id, "w", head=head) for word_id, head in enumerate(heads[1:], 1)]
    spans = sorted(sorted((word.id, word.head)) for word in words)
    has_crossing = any(a < c < b < d for (a, b), (c, d) in combinations(spans, 2))
    assert len(find_ids("global { is_not_projective }", Sentence(words))) == has_crossing


(ANNOTATED,) = parse_sentences(
    format_row(
        1, "Café", 2, "nsubj:pass", feats="Number[psor]=Sing|PronType=Int,Rel", misc="Gloss=inn"
    )
    + format_row(
        2, '"50%"', 0, "root", "be", "VERB", feats="Case=Gen|Tense=Past", misc="wordform=half"
    )
    + format_row(3, "a|b", 2, "advmod", "_", "ADP", feats="ExtPos=ADV", misc="Case=Gen")
    + format_row(4, r"\n", 2, "advmod", "_", "ADV", misc="Gloss=inn|unparsed")
)


@pytest.mark.parametrize(
    ("clauses", "expected"),
    [
        ('W [form="Cafe\u0301"]', [1]),
        (r'W [form="\"50%\""]', [2]),
        (r'W [form="\n"]', [4]),
        ("W [form=/caf./i]", [1]),
        ("W [form=/(x|Caf)é/]", [1]),
        ('W [form=re"Caf"]', []),
        (r'W [form=re"\(x\|Caf\)é"]', [1]),
        ('W [form=re"a[|]b"]', [3]),
        ('W [Number__psor=Sing, Gloss=inn, PronType="Int,Rel",]', [1]),
        ("W [Case=Gen]", [2]),
        ("W [__MISC__Case=Gen]", [3]),
        ("W [Gloss]", [1]),
        ("W [__RAW_MISC__]", [4]),
        ("W [lemma]", [2]),
        ("W.form <> W.wordform", [2]),
        ("W [ExtPos/upos=ADV]", [3, 4]),
        ("W [ExtPos/upos=ADP]", []),
        ("W [ExtPos/upos=ADV]; W.ExtPos/upos = ADV", [3, 4]),
        ("W [upos]; !W.Tense", [3, 4]),
        ("W.Tense = *", [2]),
        ("V -[nsubj]-> W", []),
        ("V -[2=*]-> W", [1]),
        ("V []  % a comment\n e: V -[1=nsubj, 2=pass]-> W; /* another */", [1]),
        ("* -[root]-> W", [2]),
        ("W [upos]; W.form <> Café", [2, 3, 4]),
    ],
)
def test_feature_constraint_selects_words(clauses, expected):
    matches = tfparser.search(f"pattern {{ {clauses} }}", ANNOTATED)
    assert [match["W"].id for match in matches] == expected


@pytest.mark.parametrize(
    ("clauses", "message"),
    [
        ("; ".join(f"{name} []" for name in "ABCDEFGH") + "; H < A; A < H", "too many candidate"),
        (r"A [form=/(a|aa)+(a|aa)+\1\2b?[^a!]/]", "exceeded the timeout"),
    ],
)
def test_search_stops_on_exponential_pattern(clauses, message):
    sentence = Sentence.from_forms(["a" * 200 + "!"] * 60)
    with pytest.raises(TfparserError, match=message):
        list(tfparser.search(f"pattern {{ {clauses} }}", sentence))


def test_search_yields_lazily_from_infinite_source():
    match = next(tfparser.search("pattern { V -[nsubj:pass]-> W }", repeat(ANNOTATED)))
    assert match["W"].parent.id == 2
