import pytest

from tests.helpers import format_block, parse_sentences
from tfparser.segmentation.multiwords import Expander, find_word_boundaries

EXPANDER = Expander.fit(parse_sentences(format_block("1-2:du de le 3-4:can't ca n't")))


@pytest.mark.parametrize(
    ("token", "words"),
    [
        ("du", ["de", "le"]),
        ("Du", ["De", "le"]),
        ("DU", ["DE", "LE"]),
        ("CAN’T", ["CA", "N’T"]),
    ],
)
def test_expand_restores_case_of_known_token(token, words):
    assert EXPANDER.expand(token, [token]) == words


@pytest.mark.parametrize(
    ("token", "words", "offsets"),
    [
        ("Evdeki", ["evde", "ki"], {4}),
        ("dámelo", ["da", "me", "lo"], {2, 4}),
        ("du", ["de", "le"], set()),
    ],
)
def test_inner_cuts_matches_words_from_both_ends(token, words, offsets):
    assert find_word_boundaries(token, words) == offsets


@pytest.mark.parametrize("mark", "'’´ʼ")
def test_expand_preserves_apostrophe_and_case(mark):
    expander = Expander.fit(parse_sentences(format_block("1-2:don't do n't 3-4:dell' di l'")))
    assert expander.expand(f"DON{mark}T", []) == ["DO", f"N{mark}T"]
    assert expander.expand(f"Dell{mark}", []) == ["Di", f"l{mark}"]


def test_expand_returns_dotted_capital_in_nfc():
    expander = Expander({"İzmirdeki".lower(): ["İzmirde".lower(), "ki"]})
    assert expander.expand("İzmirdeki", []) == ["İzmirde", "ki"]


def build_sentences(examples):
    """Returns one sentence for each `token=word+word` or `word` in `examples`."""
    blocks = []
    for example in examples.split():
        token, _, words = example.partition("=")
        forms = words.split("+")
        blocks.append(format_block(f"1-{len(forms)}:{token} {' '.join(forms)}" if words else token))
    return parse_sentences("".join(blocks))


SPANISH = """comprarlo=comprar+lo venderlo=vender+lo lavarse=lavar+se ponerse=poner+se
    llevárselo=llevar+se+lo quitárselo=quitar+se+lo mírala=mira+la cómprala=compra+la
    amarnos=amar+nos temernos=temer+nos amaros=amar+os temeros=temer+os al=a+el"""
PORTUGUESE = """tratar-se-á=tratará+se seguir-se-á=seguirá+se levá-lo=levá+lo vendê-lo=vendê+lo
    torná-la-ia=tornaria+la levá-la-ia=levaria+la"""
HEBREW = "בבית=ב+בית בספר=ב+ספר ובית=ו+בית וספר=ו+ספר"


@pytest.mark.parametrize(
    ("examples", "token", "predicted", "expected"),
    [
        (SPANISH, "regalárselo", "regalár se l o", "regalar se lo"),
        (SPANISH, "Cántala", "Cánta la", "Canta la"),
        (SPANISH, "CANTARLO", "CANTARLO", "CANTAR LO"),
        (SPANISH, "cuidarnos", "cuidar n os", "cuidar nos"),
        (SPANISH, "All", "A l l", "All"),
        (SPANISH, "ventana", "venta na", "ventana"),
        (PORTUGUESE, "Realizar-se-á", "Realizar - se-á", "Realizará se"),
        (PORTUGUESE, "ajudá-lo", "ajudá - lo", "ajudá lo"),
        (PORTUGUESE, "comprá-la-ia", "comprá-la-ia", "compraria la"),
        (PORTUGUESE, "bem-vindo", "bem -vindo", "bem-vindo"),
        (HEBREW, "ובעיר", "ו ב עיר", "ו ב עיר"),
        ("evdeki=evde+ki iyiydi=iyi+ydi", "güzeldir", "güzel dir", "güzel dir"),
    ],
)
def test_expand_splits_unseen_token_only_into_valid_words(examples, token, predicted, expected):
    expander = Expander.fit(build_sentences(examples))
    assert expander.expand(token, predicted.split()) == expected.split()


def test_expand_uses_predicted_words_if_model_has_no_patterns():
    assert Expander({"al": ["a", "el"]}).expand("All", ["A", "l", "l"]) == ["A", "l", "l"]


def test_find_certain_accepts_ending_only_if_no_single_word_has_it():
    examples = " ".join(f"{host}śmy={host}+śmy" for host in ("grali", "spali", "dali", "znali"))
    assert Expander.fit(build_sentences(examples)).find_certain(["czytaliśmy"]).all()
    ambiguous = Expander.fit(build_sentences(f"{examples} saliśmy"))
    assert not ambiguous.find_certain(["czytaliśmy"]).any()
