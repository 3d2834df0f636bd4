"""`Word`, and the traversal of dependency trees."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

from tfparser.errors import InputError, TfparserError

BLANK = "_"
MISSING = ""  # An unannotated value in a column where `_` is meaningful. It is never written.
# In MISC, it distinguishes unannotated features from none, which are both `_` in FEATS.
UNANNOTATED_FEATURES = "Unannotated=Feats"
UPOS_TAGS = "ADJ ADP ADV AUX CCONJ DET INTJ NOUN NUM PART PRON PROPN PUNCT SCONJ SYM VERB X".split()
UD_RELATIONS = """acl advcl advmod amod appos aux case cc ccomp clf compound conj cop csubj dep det
    discourse dislocated expl fixed flat goeswith iobj list mark nmod nsubj nummod obj obl orphan
    parataxis punct reparandum root vocative xcomp""".split()

type ChildrenByHead = defaultdict[int | None, list[Word]]


class _SentenceMember:
    """Holds the words of the sentence. It is not a dataclass field, so `asdict` skips it."""

    __slots__ = ("_words",)
    _words: Sequence[Word]


@dataclass(slots=True, repr=False)
class Word(_SentenceMember):
    """A syntactic word: one row of CoNLL-U.

    String columns hold exactly the text of the file, with `"_"` for no value. `parent`,
    `children`, `ancestors` and `subtree` are computed on each access, so they reflect changes to
    `head`. Equality ignores `start`, `end` and `confidence`.

    Attributes:
        id: The position in the sentence, starting at 1.
        form: The word as written. Within a multiword token it is the expanded form, such as
            "de" or "le" for French "du".
        lemma: The dictionary form.
        upos: The universal part-of-speech tag, such as `"NOUN"`.
        xpos: The treebank-specific part-of-speech tag.
        feats: The morphological features, such as `"Case=Nom|Number=Sing"`. See `features`.
        head: The `id` of the head. It is 0 for the root, and `None` if not annotated.
        deprel: The dependency label, including any subtype, such as `"nmod:poss"`.
        deps: The enhanced dependencies, such as `"2:nsubj|4:nsubj"`.
        misc: Other annotation, such as `"SpaceAfter=No"`.
        start: The character offset at which the word's token starts in the raw text, or `None`
            if the input was already tokenized.
        end: The exclusive end offset of that token, or `None`.
        confidence: The model's confidence in `head` and `deprel` together, from 0 to 1, or
            `None` if they were not predicted.
    """

    id: int
    form: str
    lemma: str = BLANK
    upos: str = BLANK
    xpos: str = BLANK
    feats: str = BLANK
    head: int | None = None
    deprel: str = BLANK
    deps: str = BLANK
    misc: str = BLANK
    start: int | None = field(default=None, compare=False)
    end: int | None = field(default=None, compare=False)
    confidence: float | None = field(default=None, compare=False)

    def __repr__(self) -> str:
        return f"Word({self.id}, {self.form[:40]!r}, {self.upos}, {self.deprel} of {self.head})"

    @property
    def text(self) -> str:
        """The same as `form`."""
        return self.form

    @property
    def features(self) -> dict[str, str]:
        """`feats` as a new dictionary, such as `{"Case": "Nom"}`. Changing it has no effect."""
        return parse_key_values(self.feats)

    @property
    def relation(self) -> str:
        """`deprel` without its subtype: `"nmod"` for `"nmod:poss"`."""
        return self.deprel.partition(":")[0]

    @property
    def parent(self) -> Word | None:
        """The word that `head` refers to, or `None` if `head` is 0 or `None`.

        Raises:
            InputError: If `head` is out of range.
        """
        head = self.head
        if head and not 0 < head <= len(self._get_sentence_words()):
            raise InputError(f"{self!r} has a HEAD that is out of range.")
        return self._get_sentence_words()[head - 1] if head else None

    @property
    def children(self) -> list[Word]:
        """The direct dependents, in sentence order."""
        return [word for word in self._get_sentence_words() if word.head == self.id]

    @property
    def ancestors(self) -> list[Word]:
        """The words on the path from `parent` up to the root, in that order."""
        ancestors_by_id: dict[int, Word] = {}
        word = self.parent
        while word and word.id not in ancestors_by_id:  # An input file may contain a cycle.
            ancestors_by_id[word.id] = word
            word = word.parent
        return list(ancestors_by_id.values())

    @property
    def subtree(self) -> list[Word]:
        """This word and all its descendants, in sentence order."""
        return collect_subtree(self, group_by_head(self._get_sentence_words()))

    @property
    def enhanced_heads(self) -> list[tuple[Word | None, str]]:
        """The head and the label of each edge in `deps`. The head of `root` is `None`.

        Edges from empty nodes are omitted. Parsing fills `deps` if `enhanced` is set.

        Raises:
            InputError: If a head is out of range.
        """
        edges = parse_enhanced_edges(self.deps)
        words = self._get_sentence_words() if edges else ()
        if any(head > len(words) for head, _ in edges):
            raise InputError(f"{self!r} has a head in DEPS that is out of range: {self.deps!r}.")
        return [(words[head - 1] if head else None, label) for head, label in edges]

    @property
    def is_tagged(self) -> bool:
        """Whether it has a lemma, a part-of-speech tag or features."""
        return not self.upos == self.lemma == self.xpos == (self.feats or BLANK) == BLANK

    def is_annotated(self, column: str) -> bool:
        """Returns whether the tag column named `column` holds a value to train on.

        `_` counts as a value in the `feats` of a tagged word, and as the lemma of the form `_`.
        """
        value = getattr(self, column)
        if value != BLANK:
            return value != MISSING
        return self.is_tagged if column == "feats" else column == "lemma" and self.form == BLANK

    def copy(self) -> Word:
        """Returns a copy that belongs to no sentence."""
        # This runs once per parsed word, and `dataclasses.replace` is ten times slower.
        return Word(
            self.id, self.form, self.lemma, self.upos, self.xpos, self.feats, self.head,
            self.deprel, self.deps, self.misc, self.start, self.end, self.confidence,
        )  # fmt: skip

    def to_line(self) -> str:
        """Returns the ten tab-separated CoNLL-U columns, without a line break."""
        head = BLANK if self.head is None else self.head
        return (
            f"{self.id}\t{self.form}\t{self.lemma}\t{self.upos}\t{self.xpos}\t"
            f"{self.feats}\t{head}\t{self.deprel}\t{self.deps}\t{self.misc}"
        )

    def _get_sentence_words(self) -> Sequence[Word]:
        if hasattr(self, "_words"):
            return self._words
        if self.head is None:
            return [self]
        raise TfparserError(f"{self!r} is in no sentence. Take it from `list(sentence)`.")


def parse_key_values(cell: str) -> dict[str, str]:
    """Parses a FEATS or MISC `cell`. An item without `=` gets an empty value."""
    items = () if cell in (BLANK, MISSING) else cell.split("|")
    return {key: value for key, _, value in (item.partition("=") for item in items)}


def parse_enhanced_edges(cell: str) -> list[tuple[int, str]]:
    """Returns the head ids and labels in a DEPS `cell`, without edges from empty nodes."""
    items = (item.partition(":") for item in cell.split("|"))
    return [(int(head), label) for head, _, label in items if head.isdecimal()]


def link_words(words: Sequence[Word]) -> None:
    """Gives each of `words` a reference to all of them, which `Word.parent` and the like need.

    This creates a reference cycle, which only the garbage collector frees. The commands do not
    expose their words, so they skip it.
    """
    for word in words:
        word._words = words  # type: ignore[misc]


def group_by_head(words: Iterable[Word]) -> ChildrenByHead:
    """Returns `words` grouped by their `head`, in order."""
    children: ChildrenByHead = defaultdict(list)
    for word in words:
        children[word.head].append(word)
    return children


def collect_subtree(
    root: Word, children: ChildrenByHead, is_included: Callable[[Word], bool] = lambda _: True
) -> list[Word]:
    """Collects a word and its descendants.

    Args:
        root: The word to start from.
        children: The result of `group_by_head` for its sentence.
        is_included: A filter. A word that fails it is omitted with all its descendants.

    Returns:
        The words, in sentence order.
    """
    words_by_id, stack = {root.id: root}, [root]
    while stack:
        for word in children[stack.pop().id]:
            if word.id not in words_by_id and is_included(word):
                words_by_id[word.id] = word
                stack.append(word)
    return [words_by_id[word_id] for word_id in sorted(words_by_id)]
