"""Maps Grew's feature names to the columns of CoNLL-U."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from operator import attrgetter

from tfparser.searching.edges import ENHANCED_PREFIX
from tfparser.text.word import BLANK, Word, parse_key_values

type FeatureGetter = Callable[[Word], str | None]

COLUMNS = ("form", "lemma", "upos", "xpos", "deprel")
MISC_PREFIX = "__MISC__"
RAW_MISC = "__RAW_MISC__"
LABEL_FEATURES = ("1", "2", "enhanced")

# The names that Grew's `ud` configuration reserves for FEATS: those in use in UD 2.16.
FEATS_NAMES = frozenset(
    """Abbr Accomp AdjType AdpType AdvType Advlz Agglutination Also Analyt Animacy Aspect BasStyle
    Case Caus Cfm Clas Class Clitic Clusivity Compound Comt Conces ConjType Connegative Contrast
    Contv Corf Decl Definite Definitizer Degree Deixis DeixisRef Delib Deo Derivation Determ Detrans
    Dev Dialect Dist Dyn Echo Ego Emph Emphatic Evident Excl ExtPos Fact False Foc Focus FocusType
    Foreign Form Gender Gnq HebBinyan HebExistential Hon Htp Hum Hyph Imprs Incorp InfForm InflClass
    Int Intens Intense Intension LangId Language Link Modality Mood Morph Movement Mutation NCount
    NameType NegationType Neutral Nmzr Nomzr NonFoc NounBase NounClass NounType NumForm NumType
    NumValue Number Obl Orth PartForm PartType PartTypeQpm Pcl Person Polarity Polite Position Poss
    Possessed Pred Prefix PrepCase PrepForm Priv PronClass PronType Proper Prp PunctSide PunctType
    Purp RcpType Recip Red Redup Reflex Rel RelType Reln Report Shared Speech Strength Style
    SubGender Subcat Subord Subordinative Tense Top Trans Tv Typo Uninflect Valency Variant Ventive
    VerbClass VerbForm VerbStem VerbType Voice""".split()
)
_FEATS_LAYERS = frozenset(
    "abs cs dat erg gram grnd io lo nominal obj po psed psor refl ro subj".split()
)

_parse_feats = lru_cache(2**14)(parse_key_values)


@lru_cache(2**14)
def _parse_misc(misc: str) -> dict[str, str]:
    """Returns the items of MISC. As in Grew, an item without a value leaves the column unparsed."""
    items = parse_key_values(misc)
    return items if all(items.values()) else {RAW_MISC: misc}


def is_feats_name(name: str) -> bool:
    """Returns whether Grew reserves `name`, such as `Case` or `Number__psor`, for FEATS."""
    base_name, _, layer = name.partition("__")
    return base_name in FEATS_NAMES and (not layer or layer in _FEATS_LAYERS)


def create_feature_getter(names: Sequence[str]) -> FeatureGetter:
    """Creates a function that reads a feature of a word.

    Args:
        names: Feature names in Grew's notation, in order of priority, as in `ExtPos/upos`.

    Returns:
        A function that returns the first defined value, or `None` if there is none.
    """
    getters = list(map(_create_single_getter, names))
    if len(getters) == 1:
        return getters[0]
    return lambda word: next(filter(None, (get_value(word) for get_value in getters)), None)


def _create_single_getter(name: str) -> FeatureGetter:
    if name == "form":
        return attrgetter(name)
    if name in COLUMNS:
        get_column = attrgetter(name)
        return lambda word: None if (value := get_column(word)) == BLANK else value
    if name == "wordform":
        return lambda word: _parse_misc(word.misc).get(name, word.form) if word.id else None
    if name == RAW_MISC:
        return lambda word: _parse_misc(word.misc).get(name)
    base_name, _, layer = name.removeprefix(MISC_PREFIX).partition("__")
    key = f"{base_name}[{layer}]" if layer else base_name
    if name.startswith(MISC_PREFIX):
        return lambda word: _parse_misc(word.misc).get(key)
    if is_feats_name(name):
        return lambda word: _parse_feats(word.feats).get(key)
    return lambda word: _parse_feats(word.feats).get(key) or _parse_misc(word.misc).get(key)


def get_label_feature(label: str, name: str) -> str | None:
    """Returns a feature of an edge with `label`, or `None` if it is undefined.

    Args:
        label: A label such as `nsubj:pass` or `E:obl:in`.
        name: `label` for all of it, `1` for the relation, `2` for the subtype, or `enhanced`.
    """
    if name == "label":
        return label
    if name == "enhanced":
        return "yes" if label.startswith(ENHANCED_PREFIX) else None
    parts = label.removeprefix(ENHANCED_PREFIX).split(":")
    return parts[int(name) - 1] if int(name) <= len(parts) else None
