"""The rules that derive a sentence's enhanced graph from its basic tree.

Each rule proposes an edge, and describes it by a context. The conventions then accept, relabel
or reject the edge. The work is proportional to the number of words that a rule applies to.
"""

from collections import defaultdict
from functools import lru_cache
from itertools import compress, count

from tfparser.errors import InputError
from tfparser.text.columns import WordStore
from tfparser.text.enhanced_conventions import (
    LITERAL_PREFIX,
    Context,
    EnhancedConventions,
    store_in_cache,
)
from tfparser.text.enhanced_labels import (
    MARKED_RELATIONS,
    Marker,
    build_label_context,
    format_label,
    get_feature,
)
from tfparser.text.word import BLANK

type Edge = tuple[int, str]  # the id of the word at the other end, and the label

# Stored outcomes of the rules that add an edge.
REJECTED, PROPOSED, ALTERNATIVE = "rejected", "proposed", "alternative"

_MAX_SHARED_EDGES = 32  # for each conjunct, so that the size of the graph is linear
_MAX_MARKER_WORDS = 4
_SUBJECTS = ("nsubj", "csubj")
_EXPLETIVES = frozenset(("expl", "expl:subj", "expl:impers"))
_AUXILIARIES = frozenset(("aux", "aux:pass", "aux:tense", "cop"))
_TRIGGER_RELATIONS = frozenset(("case", "mark", "advmod", "fixed", "conj", "xcomp", "acl"))
_UNSHARED_RELATIONS = frozenset(("conj", "cc", "punct", "fixed", "flat", "goeswith"))
_UNINHERITED_RELATIONS = ("root", "parataxis", "list", "discourse", "reparandum", "dep", "orphan")
_PRONOUN_TAGS = frozenset(("PRON", "DET", "ADV"))
_SUBJECT_CONTROL_VERBS = frozenset(
    """promise versprechen promettre prometer promettere обещать пообещать obiecać obiecywać
    beloven lova""".split()
)
# For treebanks without `PronType`.
_RELATIVE_PRONOUNS = frozenset(
    """who whom whose which that der welcher que qui dont lequel quien cual cuyo quem qual cujo che
    cui quale który который die dat som""".split()
)


class _RelationCache(dict[str, str]):
    """Maps a label to its relation. A lookup is several times faster than a cached function."""

    def __missing__(self, label: str) -> str:
        store_in_cache(self, label, relation := label.partition(":")[0])
        return relation


_RELATIONS = _RelationCache()


class EnhancedGraph:
    """The enhanced graph of one sentence. Its lists are indexed by word id.

    Args:
        sentence: A sentence in which each head is the id of a word, 0 or `None`.
        conventions: The outcomes of the rules.

    Attributes:
        heads: The basic heads, with 0 for a missing one.
        labels: The enhanced label of each basic edge.
        edges: All incoming edges of each word that has others than the basic one.

    Raises:
        InputError: If a head is out of range.
    """

    def __init__(self, sentence: WordStore, conventions: EnhancedConventions) -> None:
        self._sentence, self._conventions = sentence, conventions
        self.heads: list[int] = [0, *sentence.get_column("head")]
        if None in self.heads:
            self.heads = [head or 0 for head in self.heads]
        if max(self.heads) >= len(self.heads):
            raise InputError(f"{sentence!r} has a HEAD that is out of range: {max(self.heads)}.")
        self.labels: list[str] = [BLANK, *sentence.get_column("deprel")]
        self.edges: dict[int, list[Edge]] = {}
        self._basic_labels = self.labels.copy()
        self._relations = list(map(_RELATIONS.__getitem__, self.labels))
        self._apply_rules()

    def _apply_rules(self) -> None:
        heads, relations, get_column = self.heads, self._relations, self._sentence.get_column
        self._lemmas, self._forms = get_column("lemma"), get_column("form")
        self._feats = feats = get_column("feats")
        self._marker_ids: dict[int, list[int]] = {}
        self._fixed_ids: dict[int, list[int]] = {}
        linked_ids, adnominal_ids = [], []
        for word_id in compress(count(), map(_TRIGGER_RELATIONS.__contains__, relations)):
            relation, head = relations[word_id], heads[word_id]
            if not head:
                continue
            if relation == "case" or relation == "mark":
                self._marker_ids.setdefault(head, []).append(word_id)
            elif relation == "advmod":
                if relations[head] == "advcl" and "PronType=Int" in feats[word_id - 1]:
                    self._marker_ids.setdefault(head, []).append(word_id)  # "when it rains"
            elif relation == "conj" or relation == "xcomp":
                linked_ids.append(word_id)
            elif relation == "acl":
                adnominal_ids.append(word_id)
            elif relation == "fixed":
                self._fixed_ids.setdefault(head, []).append(word_id)

        self._extend_labels()
        if not linked_ids and not adnominal_ids:
            return
        self._upos = get_column("upos")
        self._children: list[list[int]] = [[] for _ in heads]
        for word_id, head in enumerate(heads):
            self._children[head].append(word_id)
        self._added_dependents: defaultdict[int, list[Edge]] = defaultdict(list)
        self._extend_conjunct_labels(linked_ids)
        linked_ids = self._sort_heads_first(linked_ids)
        for word_id in linked_ids:
            if relations[word_id] == "conj":
                self._share_dependents(word_id)
            else:
                self._add_controlled_subject(word_id)
        for word_id in linked_ids:
            if relations[word_id] == "conj":
                self._share_heads(word_id)
        for word_id in adnominal_ids:
            self._resolve_relative_clause(word_id)

    # Labels

    def _extend_labels(self) -> None:
        heads, labels, relations = self.heads, self.labels, self._relations
        for word_id, marker_ids in self._marker_ids.items():
            if heads[word_id] and relations[word_id] != "conj":
                labels[word_id] = self._get_label(
                    heads[word_id], word_id, labels[word_id], marker_ids
                )
        if self._extends_unmarked_labels():
            for word_id in compress(count(), map(MARKED_RELATIONS.__contains__, relations)):
                if word_id not in self._marker_ids:
                    labels[word_id] = self._get_label(heads[word_id], word_id, labels[word_id], [])

    def _extends_unmarked_labels(self) -> bool:
        return self._conventions.extends_unmarked_labels

    def _extend_conjunct_labels(self, linked_ids: list[int]) -> None:
        """A conjunct without a conjunction takes that of the next one, as in "A, B and C"."""
        heads, labels, relations = self.heads, self.labels, self._relations
        conjunction_ids: dict[int, int] = {}
        for word_id in reversed(linked_ids):
            if relations[word_id] == "conj":
                head = heads[word_id]
                for child in self._children[word_id]:
                    if relations[child] == "cc":
                        conjunction_ids[head] = child
                        break
                if head in conjunction_ids:
                    marker_ids = [conjunction_ids[head]]
                    labels[word_id] = self._get_label(head, word_id, labels[word_id], marker_ids)

    def _get_label(self, head: int, word_id: int, label: str, marker_ids: list[int]) -> str:
        """Returns `label`, of an edge from `head` to `word_id`, with the suffix for its markers."""
        feats = self._feats[word_id - 1]
        key: tuple[str, ...] = (label, get_feature(feats, "Case"))
        for marker_id in marker_ids[:_MAX_MARKER_WORDS]:
            key += self._describe_marker(marker_id)
        cache = self._conventions.label_cache
        if (enhanced_label := cache.get(key)) is None:
            markers = self._build_markers(marker_ids)
            outcome = self._conventions.get_outcome(build_label_context(label, markers, feats))
            enhanced_label = format_label(label, markers, feats, outcome)
            store_in_cache(cache, key, enhanced_label)
        return enhanced_label

    def _build_markers(self, marker_ids: list[int]) -> list[Marker]:
        marker_ids = marker_ids[:_MAX_MARKER_WORDS]
        return [Marker(*self._describe_marker(marker_id)) for marker_id in marker_ids]

    def _describe_marker(self, marker_id: int) -> tuple[str, str, str, str]:
        index = marker_id - 1
        lemma, form = self._lemmas[index], self._forms[index]
        if lemma == BLANK:
            lemma = form
        if marker_id in self._fixed_ids:
            word_ids = (marker_id, *self._fixed_ids[marker_id][:_MAX_MARKER_WORDS])
            lemma = form = "_".join(self._forms[word_id - 1] for word_id in word_ids)
        return self._relations[marker_id], lemma, form, self._feats[index]

    # Edges

    def _select_label(
        self, context: Context, head: int, dependent: int, proposed: str, alternative: str = ""
    ) -> str:
        """Returns the label for a new edge from `head` to `dependent`, or `""` to reject it."""
        outcome = self._conventions.get_outcome(context)
        if outcome == REJECTED:
            return ""
        if outcome == PROPOSED:
            return proposed
        return alternative if outcome == ALTERNATIVE else outcome.removeprefix(LITERAL_PREFIX)

    def _get_edges(self, word_id: int) -> list[Edge]:
        return self.edges.get(word_id) or [(self.heads[word_id], self.labels[word_id])]

    def _propose_edge(
        self, context: Context, head: int, dependent: int, proposed: str, alternative: str = ""
    ) -> bool:
        """Adds an edge with the label that the conventions select, and returns whether it did."""
        label = self._select_label(context, head, dependent, proposed, alternative)
        if not label or head == dependent:
            return False
        self.edges.setdefault(dependent, self._get_edges(dependent)).append((head, label))
        self._added_dependents[head].append((dependent, label))
        return True

    def _list_dependents(self, word_id: int) -> list[Edge]:
        """Returns the basic and the added dependents that other words may share."""
        labels, relations = self.labels, self._relations
        dependents = [
            (child, labels[child])
            for child in self._children[word_id][:_MAX_SHARED_EDGES]
            if relations[child] not in _UNSHARED_RELATIONS
        ]
        return dependents + self._added_dependents[word_id][:_MAX_SHARED_EDGES]

    def _sort_heads_first(self, word_ids: list[int]) -> list[int]:
        if len(word_ids) < 2:
            return word_ids
        pending, sorted_ids = set(word_ids), []
        for word_id in word_ids:
            path = []
            while word_id in pending:
                pending.remove(word_id)
                path.append(word_id)
                word_id = self.heads[word_id]
            sorted_ids += path[::-1]
        return sorted_ids

    def _get_lemma(self, word_id: int) -> str:
        lemma = self._lemmas[word_id - 1]
        return (self._forms[word_id - 1] if lemma == BLANK else lemma).lower()

    def _is_passive(self, word_id: int) -> bool:
        child_labels = map(self._basic_labels.__getitem__, self._children[word_id])
        return "aux:pass" in child_labels or "Voice=Pass" in self._feats[word_id - 1]

    def _implies_subject(self, predicate: int) -> bool:
        """Returns whether `predicate` or its auxiliary is in the first or second person."""
        auxiliary_ids = (
            child for child in self._children[predicate] if self._relations[child] in ("aux", "cop")
        )
        return any(
            get_feature(self._feats[word_id - 1], "Person") in ("1", "2")
            for word_id in (predicate, *auxiliary_ids)
        )

    def _share_dependents(self, conjunct: int) -> None:
        """Attaches dependents of the first conjunct to `conjunct`: "She sang and danced"."""
        first = self.heads[conjunct]
        existing_relations = set(map(self._relations.__getitem__, self._children[conjunct]))
        if "nsubj" in existing_relations or "csubj" in existing_relations:
            return
        upos = self._upos[conjunct - 1]
        is_same_tag = str(upos == self._upos[first - 1])
        has_no_dependents = str(existing_relations <= _UNSHARED_RELATIONS)
        for dependent, label in self._list_dependents(first):
            relation = _RELATIONS[label]
            position = "before" if dependent < first else "after" if dependent > conjunct else "in"
            if relation in _SUBJECTS:
                self._share_subject(conjunct, dependent, label, position)
            elif relation not in existing_relations:
                if relation == "obj" and "Rel" in self._feats[dependent - 1]:
                    position = "relative"
                is_object = relation in ("obj", "ccomp") and position in ("after", "relative")
                default = PROPOSED if is_object and upos == "VERB" else REJECTED
                features = (position, relation, is_same_tag, has_no_dependents, upos)
                self._propose_edge(
                    ("shared_dependent", default, *features), conjunct, dependent, label
                )

    def _share_subject(self, conjunct: int, subject: int, label: str, position: str) -> None:
        existing_labels = list(map(self._basic_labels.__getitem__, self._children[conjunct]))
        if not _EXPLETIVES.isdisjoint(existing_labels):
            return
        upos, feats = self._upos[conjunct - 1], self._feats[conjunct - 1]
        has_auxiliary = not _AUXILIARIES.isdisjoint(existing_labels)
        is_same_category = (upos == "VERB") == (self._upos[self.heads[conjunct] - 1] == "VERB")
        is_predicate = upos in ("VERB", "ADJ", "AUX") or has_auxiliary or is_same_category
        disagrees = "Mood=Imp" in feats or (
            self._upos[subject - 1] in ("NOUN", "PROPN") and self._implies_subject(conjunct)
        )
        is_passive = self._is_passive(conjunct)
        # A bare participle shares the auxiliary, and so the voice, of the first conjunct.
        has_explicit_voice = (
            is_passive or has_auxiliary or "Mood=" in feats or "VerbForm=Fin" in feats
        )
        proposed = _set_voice(label, is_passive) if has_explicit_voice else label
        default = PROPOSED if is_predicate and not disagrees else REJECTED
        features = (str(disagrees), label, str(is_passive), position, upos, str(has_auxiliary))
        self._propose_edge(
            ("shared_subject", default, *features), conjunct, subject, proposed, label
        )

    def _add_controlled_subject(self, complement: int) -> None:
        """Gives an `xcomp` the object or else the subject of its head: "She asked him to go"."""
        if any(self._relations[child] in _SUBJECTS for child in self._children[complement]):
            return
        head = self.heads[complement]
        candidates = {_RELATIONS[label]: word_id for word_id, label in self._list_dependents(head)}
        is_passive = self._is_passive(complement)
        lemma = self._get_lemma(head) if self._upos[head - 1] == "VERB" else ""
        has_controller = False
        for relation in ("obj", "iobj", "nsubj", "csubj"):
            if controller := candidates.get(relation):
                is_addressee = relation not in _SUBJECTS and lemma in _SUBJECT_CONTROL_VERBS
                default = REJECTED if has_controller or is_addressee else PROPOSED
                label = _set_voice("csubj" if relation == "csubj" else "nsubj", is_passive)
                features = (relation, str(is_passive), self._upos[complement - 1], lemma)
                context = ("controlled_subject", default, *features)
                has_controller |= self._propose_edge(
                    context, complement, controller, f"{label}:xsubj", label
                )

    def _share_heads(self, conjunct: int) -> None:
        """Attaches `conjunct` to the heads of the first conjunct: "She saw Ann and Bob"."""
        first = self.heads[conjunct]
        marker_ids = self._marker_ids.get(conjunct)
        for index, (head, label) in enumerate(self._get_edges(first)[:_MAX_SHARED_EDGES]):
            relation = _RELATIONS[label]
            if relation == "conj":
                continue
            proposed = label
            if marker_ids and relation in MARKED_RELATIONS:
                basic_label = relation if index else self._basic_labels[first]
                proposed = self._get_label(head, conjunct, basic_label, marker_ids)
            default = REJECTED if relation in _UNINHERITED_RELATIONS else PROPOSED
            context = ("shared_head", default, relation, str(index > 0))
            self._propose_edge(context, head, conjunct, proposed, label)

    def _resolve_relative_clause(self, clause: int) -> None:
        """Replaces the relative pronoun of `clause` and of its conjuncts with the antecedent."""
        antecedent, label = self.heads[clause], self._basic_labels[clause]
        conjuncts = [child for child in self._children[clause] if self._relations[child] == "conj"]
        has_pronoun = False
        for predicate in (clause, *conjuncts):
            if pronoun := self._find_relative_pronoun(predicate, antecedent, label):
                self._replace_pronoun(pronoun, antecedent)
                has_pronoun = True
            elif not has_pronoun and label == "acl:relcl":
                self._fill_gap(predicate, antecedent)

    def _find_relative_pronoun(self, predicate: int, antecedent: int, clause_label: str) -> int:
        is_relative_clause = clause_label == "acl:relcl"
        for index, word_id in enumerate(self._list_pronouns(predicate)):
            pronoun_type = get_feature(self._feats[word_id - 1], "PronType")
            lemma = self._get_lemma(word_id)
            upos = self._upos[word_id - 1]
            is_relative = "Rel" in pronoun_type or (
                is_relative_clause
                and not index
                and ("Int" in pronoun_type or (lemma in _RELATIVE_PRONOUNS and upos == "PRON"))
            )
            default = PROPOSED if is_relative else REJECTED
            features = (clause_label, str(index > 0), upos, pronoun_type, lemma)
            if self._select_label(("pronoun", default, *features), antecedent, word_id, "ref"):
                return word_id
        return 0

    def _list_pronouns(self, predicate: int) -> list[int]:
        """Returns the pronouns of a clause that precede its `predicate`, in sentence order."""
        stack, pronoun_ids = self._children[predicate].copy(), []
        while stack:
            word_id = stack.pop()
            if self._relations[word_id] not in ("acl", "advcl", "conj", "parataxis"):
                stack += self._children[word_id]
                if word_id < predicate and self._upos[word_id - 1] in _PRONOUN_TAGS:
                    pronoun_ids.append(word_id)
        return sorted(pronoun_ids)

    def _replace_pronoun(self, pronoun: int, antecedent: int) -> None:
        for head, label in self._get_edges(pronoun):
            relation = _RELATIONS[label]
            proposed = {"advmod": "obl", "det": "nmod"}.get(relation, label)
            self._propose_edge(
                ("antecedent", PROPOSED, relation), head, antecedent, proposed, label
            )
        self.edges[pronoun] = [(antecedent, "ref")]

    def _fill_gap(self, predicate: int, antecedent: int) -> None:
        """Attaches `antecedent` in a relative clause without a pronoun: "the book I read"."""
        dependents = self._list_dependents(predicate)
        relations = {_RELATIONS[label]: word_id for word_id, label in dependents}
        is_infinitive = "VerbForm=Inf" in self._feats[predicate - 1] and "aux" not in relations
        has_subject = "nsubj" in relations or "csubj" in relations
        if not (has_subject or is_infinitive or self._implies_subject(predicate)):
            gap_type, label = "subject", _set_voice("nsubj", self._is_passive(predicate))
        else:
            while (complement := relations.get("xcomp", 0)) > predicate:
                if self._upos[complement - 1] != "VERB":
                    break
                predicate, dependents = complement, self._list_dependents(complement)
                relations = {_RELATIONS[label]: word_id for word_id, label in dependents}
            stranded_ids = [
                word_id
                for word_id, label in dependents
                if label == "obl" and self._upos[word_id - 1] == "ADP"
            ]
            is_transitive = self._upos[predicate - 1] == "VERB" and not self._is_passive(predicate)
            if stranded_ids:
                gap_type = "stranded"
                label = self._get_label(predicate, antecedent, "obl", stranded_ids[:1])
            elif is_transitive and relations.keys().isdisjoint(("obj", "ccomp")):
                gap_type, label = "object", "obj"
            else:
                gap_type, label = "oblique", "obl"
        default = REJECTED if gap_type == "oblique" else PROPOSED
        upos = self._upos[antecedent - 1]
        lemma = self._get_lemma(antecedent) if upos in ("NOUN", "PRON") else ""
        self._propose_edge(
            ("gap", default, gap_type, upos, lemma), predicate, antecedent, label, "obl"
        )


@lru_cache(2**8)
def _set_voice(label: str, is_passive: bool) -> str:
    """Adds `:pass` to the subject label `label`, or removes it."""
    relation, *subtypes = label.split(":")
    control_suffix = ":xsubj" if "xsubj" in subtypes else ""
    if is_passive:
        return f"{relation}:pass{control_suffix}"
    return relation + control_suffix if "pass" in subtypes else label
