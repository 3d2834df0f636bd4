"""Editable dependency trees, and their conversion from and to `Sentence`."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import groupby

from tfparser import Sentence, Word
from tfparser.text.sentence import NO_SPACE_AFTER, MultiwordToken
from tfparser.text.word import BLANK, parse_key_values


@dataclass(eq=False)
class SurfaceToken:
    """A multiword token. Its words share one instance."""

    form: str
    word_count: int


@dataclass(eq=False)
class Node:
    """A word that refers to its head by identity, so that words can be inserted and removed."""

    form: str
    lemma: str
    upos: str
    feats: str = BLANK
    deprel: str = "root"
    head: "Node | None" = None  # noqa: UP037 (Python 3.12 evaluates annotations eagerly)
    xpos: str = BLANK
    space_after: bool = True
    token: SurfaceToken | None = None

    @property
    def relation(self) -> str:
        return self.deprel.partition(":")[0]

    @property
    def features(self) -> dict[str, str]:
        return parse_key_values(self.feats)


type Phrase = list[Node]  # in surface order; exactly one node has no head


def format_features(**features: str) -> str:
    """Returns the FEATS column for `features`."""
    return "|".join(f"{name}={features[name]}" for name in sorted(features, key=str.lower))


def convert_to_phrase(sentence: Sentence) -> Phrase:
    """Returns an editable copy of `sentence`, which must have all heads."""
    nodes = []
    for token, words in sentence.tokens():
        surface_token = SurfaceToken(token.form, len(words)) if len(words) > 1 else None
        for word in words:
            node = Node(word.form, word.lemma, word.upos, word.feats or BLANK, word.deprel)
            node.xpos, node.token = word.xpos, surface_token
            node.space_after = NO_SPACE_AFTER not in token.misc and not _is_elided(token.form, word)
            nodes.append(node)
    for node, head_id in zip(nodes, sentence.get_column("head"), strict=True):
        node.head = nodes[head_id - 1] if head_id else None
    return nodes


def _is_elided(token_form: str, word: Word) -> bool:
    """Returns whether no space may follow. Some treebanks omit `SpaceAfter=No` after `l'`."""
    return word.upos in ("ADP", "DET") and token_form.endswith(("'", "’"))


def build_sentence(phrase: Phrase) -> Sentence:
    """Converts `phrase` to a sentence with a `# text` comment."""
    word_ids = {node: word_id for word_id, node in enumerate(phrase, 1)}
    phrase[-1].space_after = True
    words, multiword_tokens = [], []
    for _, group in groupby(phrase, lambda node: node.token or node):
        nodes = list(group)
        misc = BLANK if nodes[-1].space_after else NO_SPACE_AFTER
        if token := nodes[0].token:
            first_id, last_id = word_ids[nodes[0]], word_ids[nodes[-1]]
            multiword_tokens.append(MultiwordToken(first_id, last_id, token.form, misc))
        for node in nodes:
            head_id, deprel = (word_ids[node.head], node.deprel) if node.head else (0, "root")
            columns = (node.form, node.lemma, node.upos, node.xpos, node.feats, head_id, deprel)
            words.append(Word(word_ids[node], *columns, misc=BLANK if token else misc))
    sentence = Sentence(words, multiword_tokens=multiword_tokens)
    sentence.comments.append(f"# text = {sentence.text}")
    return sentence


def copy_phrase(nodes: Iterable[Node]) -> Phrase:
    """Copies `nodes`. A node whose head is not among them gets no head."""
    copies = {node: replace(node) for node in nodes}
    tokens = {node.token: replace(node.token) for node in copies if node.token}
    for node in copies.values():
        node.head = node.head and copies.get(node.head)
        node.token = node.token and tokens[node.token]
    return list(copies.values())


def get_root(phrase: Phrase) -> Node:
    """Returns the node of `phrase` that has no head."""
    return next(node for node in phrase if node.head is None)


def get_subtree(phrase: Phrase, root: Node) -> Phrase:
    """Returns `root` and its descendants in `phrase`, without copying them."""

    def is_descendant(node: Node | None) -> bool:
        while node and node is not root:
            node = node.head
        return node is root

    return list(filter(is_descendant, phrase))


def has_complete_tokens(phrase: Phrase) -> bool:
    """Returns whether `phrase` contains all words of each of its multiword tokens."""
    groups = groupby(phrase, lambda node: node.token)
    return all(token is None or token.word_count == len(list(nodes)) for token, nodes in groups)


def attach_phrase(phrase: Phrase, head: Node, deprel: str | None = None) -> Phrase:
    """Attaches the root of `phrase` to `head`, optionally as `deprel`, and returns `phrase`."""
    if phrase:
        root = get_root(phrase)
        root.head, root.deprel = head, deprel or root.deprel
    return phrase


def merge_into_token(nodes: Phrase, form: str) -> None:
    """Makes the adjacent `nodes` one multiword token that is written as `form`."""
    token = SurfaceToken(form, len(nodes))
    for node in nodes:
        node.token = token


def capitalize_phrase(phrase: Phrase) -> Phrase:
    """Capitalizes the first word of `phrase` in place, and returns `phrase`."""
    node = next(node for node in phrase if node.upos != "PUNCT")
    node.form = node.form[0].upper() + node.form[1:]
    if node.token:
        node.token.form = node.token.form[0].upper() + node.token.form[1:]
    return phrase


def decapitalize_phrase(phrase: Phrase) -> Phrase:
    """Lowercases the first word of `phrase` in place unless it is a name, and returns `phrase`."""
    node = phrase[0]
    if node.upos != "PROPN" and node.lemma.islower():
        node.form = node.form.lower()
        if node.token:
            node.token.form = node.token.form.lower()
    return phrase
