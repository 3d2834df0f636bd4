"""Reads subject-predicate-object triples off the enhanced dependency graph."""

from collections.abc import Collection, Iterator
from typing import TYPE_CHECKING, Literal, NamedTuple

from tfparser.text.clause_graph import ClauseGraph
from tfparser.text.modality import Modality, get_modality, is_source
from tfparser.text.phrases import NOUN_PHRASE_LABELS, Phrase
from tfparser.text.polarity import is_negated
from tfparser.text.word import BLANK, Word

if TYPE_CHECKING:  # `Sentence` imports this module.
    from tfparser.text.sentence import Sentence

type Role = Literal["object", "complement", "recipient", "oblique"]

_ARGUMENT_LABELS = (*NOUN_PHRASE_LABELS, "nmod")
_COMPLEMENT_LABELS = (*_ARGUMENT_LABELS, "case")  # as in "is in the garden"
_ADJECTIVE_LABELS = (*_COMPLEMENT_LABELS, "obl")  # as in "is proud of it"
_CLAUSE_LABELS = (*_ADJECTIVE_LABELS, *"nsubj obj iobj xcomp aux cop mark advmod expl".split())
_PARTICLE_PREFIX_LANGUAGES = ("af", "de", "nl")  # The infinitive of "ruft an" is "anrufen".


class Triple(NamedTuple):
    """The subject and predicate of a clause, with one of its objects.

    Attributes:
        subject: The subject. In a passive clause with an agent, it is the agent.
        predicate: The verb or the copula.
        object: The argument that `role` describes.
        negated: Whether the clause or one of the two arguments is negated.
        preposition: The lowercase preposition or postposition of `object`, or `None`.
        modality: `None` if the clause is asserted as a fact. Otherwise, the first that applies
            of `"question"`, `"conditional"`, `"reported"` and `"modal"`.
        role: `"object"` for a direct object, or for the subject of a passive with an agent.
            `"complement"` after a copula, `"recipient"` for an indirect object, and `"oblique"`
            for a prepositional object or adjunct.
        passive: Whether `subject` undergoes the action, as in "She was born in Ulm".
        predicate_lemma: The lemma of `predicate` with its particle: "give up", "anrufen".
    """

    subject: Phrase
    predicate: Word
    object: Phrase
    negated: bool
    preposition: str | None = None
    modality: Modality | None = None
    role: Role = "object"
    passive: bool = False
    predicate_lemma: str = ""

    def __repr__(self) -> str:
        parts = (self.subject.text[:60], self.predicate.form[:60], self.object.text[:60])
        options = {"preposition": self.preposition, "modality": self.modality}
        suffix = "".join(f", {name}={value!r}" for name, value in options.items() if value)
        suffix += (
            ", role='recipient'" * (self.role == "recipient") + ", passive=True" * self.passive
        )
        return "Triple({!r}, {!r}, {!r}, negated={}{})".format(*parts, self.negated, suffix)


class _Argument(NamedTuple):
    word: Word
    role: Role
    preposition: str | None = None


def extract_triples(sentence: Sentence) -> Iterator[Triple]:
    """Yields the triples of `sentence`, in the order of the heads of their clauses."""
    extractor = _TripleExtractor(sentence)
    for word in extractor.graph.list_clause_candidates():
        yield from extractor.extract_triples(word)


class _TripleExtractor:
    """Pairs the arguments of the clauses of a sentence. Each `clause` is given by its head word."""

    def __init__(self, sentence: Sentence) -> None:
        self._sentence, self.graph = sentence, ClauseGraph(sentence)

    def extract_triples(self, clause: Word) -> Iterator[Triple]:
        graph = self.graph
        if not (subjects := self._find_subjects(clause)) and clause.upos != "VERB":
            return
        is_passive = False
        if copula := self._find_copula(clause):
            arguments = [_Argument(clause, "complement")]
        else:
            agents, arguments = self._find_arguments(clause)
            if agents:
                # In "Bo was given tea by Al", the subject is the recipient.
                has_object = any(argument.role == "object" for argument in arguments)
                role: Role = "recipient" if has_object else "object"
                arguments = [_Argument(word, role) for word in subjects] + arguments
                subjects = agents
            elif is_passive := self._is_passive(clause):
                arguments = [argument for argument in arguments if argument.role != "object"]
        if not subjects or not arguments:
            return
        predicate = copula or clause
        lemma, modality = self._get_predicate_lemma(predicate), get_modality(graph, clause)
        # "Found no gold in the mine" also negates "found in the mine".
        objects = [argument.word for argument in arguments if argument.role == "object"]
        phrases = [self._build_object_phrase(argument) for argument in arguments]
        for subject in subjects:
            labels = _CLAUSE_LABELS if subject.relation == "csubj" else _ARGUMENT_LABELS
            subject_phrase = self._build_phrase(subject, labels)
            for (word, role, preposition), phrase in zip(arguments, phrases, strict=True):
                scope = [subject, word, *(objects if len(objects) == 1 else ())]
                yield Triple(
                    subject=subject_phrase,
                    predicate=self._sentence[predicate.id - 1],
                    object=phrase,
                    negated=is_negated(graph, clause, scope),
                    preposition=preposition,
                    modality=modality,
                    role=role,
                    passive=is_passive,
                    predicate_lemma=lemma,
                )

    def _find_subjects(self, clause: Word) -> list[Word]:
        """Returns the enhanced subjects of `clause`, or the noun that a participle modifies."""
        graph = self.graph
        dependents = graph.get_dependents(clause, "nsubj", "csubj")
        subjects = {word.id: word for word, label in dependents if ":outer" not in label}
        if subjects or not (noun := graph.get_enhanced_head(clause, "acl")):
            return list(subjects.values())
        first_conjunct = graph.get_first_conjunct(clause) or clause
        has_subordinator = any(
            word.id < clause.id for word in graph.get_children(first_conjunct, "mark")
        )
        return [] if has_subordinator or "VerbForm=Inf" in clause.feats else [noun]

    def _find_copula(self, clause: Word) -> Word | None:
        graph = self.graph
        if clause.upos != "VERB" and graph.shares_auxiliaries(clause):
            clause = graph.get_first_conjunct(clause) or clause
        return next(iter(graph.get_children(clause, "cop")), None)

    def _is_passive(self, clause: Word) -> bool:
        graph = self.graph
        dependents = graph.get_dependents(clause, "nsubj", "csubj", "aux", "expl")
        if "Voice=Pass" in clause.feats or any(":pass" in label for _, label in dependents):
            return True
        if graph.has_child_cue(clause, graph.cues.passive_auxiliaries, "aux"):
            return not graph.get_children(clause, "obj")
        is_participle = "VerbForm=Part" in clause.feats and "Tense=Pres" not in clause.feats
        is_reduced_relative = clause.deprel == "acl" and not dependents
        return is_participle and is_reduced_relative and "Voice=Act" not in clause.feats

    def _find_arguments(self, clause: Word) -> tuple[list[Word], list[_Argument]]:
        """Returns the agents of `clause`, and its arguments other than agents and subjects."""
        graph = self.graph
        agents, arguments = [], {}
        for word, label in graph.get_dependents(clause, "obj", "iobj", "obl", "xcomp"):
            relation, _, subtype = label.partition(":")
            if relation == "obj" or subtype.startswith("patient"):
                arguments[word.id] = _Argument(word, "object")
            elif relation == "xcomp":
                if self._is_predicative(clause, word):
                    arguments[word.id] = _Argument(word, "complement")
            elif self._is_agent(clause, word, label):
                agents.append(word)
            elif argument := self._classify_indirect_argument(clause, word, label):
                arguments[word.id] = argument
        return agents, list(arguments.values())

    def _is_predicative(self, clause: Word, complement: Word) -> bool:
        """Returns whether the `xcomp` `complement` is like "mayor" in "Al became mayor"."""
        return (
            complement.upos in ("NOUN", "PROPN", "ADJ")
            and not self.graph.get_children(complement, "cop", "aux")
            and not self.graph.get_dependents(clause, "obj")
        )

    def _is_agent(self, clause: Word, word: Word, label: str) -> bool:
        if label.startswith("obl:agent"):
            return True
        if word.upos in ("NUM", "SYM") or not self._is_passive(clause):
            return False
        is_marked = self._find_preposition(clause, word) in self.graph.cues.agent_markers
        return is_marked and all(
            child.deprel != "obl:agent" for child in self.graph.get_children(clause, "obl")
        )

    def _classify_indirect_argument(self, clause: Word, word: Word, label: str) -> _Argument | None:
        """Returns the argument for an `iobj` or `obl`, or `None` for one such as "last year"."""
        if word.upos in ("ADV", "ADP") or is_source(self.graph, word):
            return None
        preposition, case = self._find_preposition(clause, word), word.features.get("Case")
        if label.startswith("iobj"):  # In Slavic treebanks it is any non-accusative object.
            return _Argument(
                word, "oblique" if case in ("Gen", "Ins") else "recipient", preposition
            )
        if preposition:
            return _Argument(word, "oblique", preposition)
        if case == "Dat":
            return _Argument(word, "recipient")
        return _Argument(word, "oblique") if label.startswith("obl:arg") else None

    def _find_preposition(self, clause: Word, word: Word) -> str | None:
        """Returns the adposition that links `word` to `clause`."""
        graph = self.graph
        if graph.is_antecedent(word, clause):  # "the town in which she lives", "she lives in"
            obliques = graph.get_children(clause, "obl", "iobj")
            pronouns = [
                child for child in obliques if graph.get_enhanced_head(child, "ref") is word
            ]
            markers = [marker for child in pronouns for marker in graph.get_children(child, "case")]
            markers = markers or [child for child in obliques if child.upos == "ADP"][:1]
        else:
            first_conjunct = graph.get_first_conjunct(word) or word
            markers = graph.get_children(word, "case") or graph.get_children(first_conjunct, "case")
        markers = [marker for marker in markers if marker.form not in graph.cues.topic_markers]
        return graph.format_markers(markers) or None

    def _get_predicate_lemma(self, predicate: Word) -> str:
        lemma = predicate.form if predicate.lemma == BLANK else predicate.lemma
        children = self.graph.get_children(predicate, "compound")
        particles = [word.form.lower() for word in children if word.deprel == "compound:prt"]
        if self._sentence.language not in _PARTICLE_PREFIX_LANGUAGES:
            return " ".join([lemma, *particles])
        # Dutch treebanks write the particle into the lemma, as in "op_bellen".
        prefix = "".join(particles)
        return prefix + lemma.rpartition("_")[2] if prefix else lemma.replace("_", "") or lemma

    def _build_object_phrase(self, argument: _Argument) -> Phrase:
        if argument.role != "complement":
            return self._build_phrase(argument.word, _ARGUMENT_LABELS)
        is_adjective = argument.word.upos == "ADJ"
        labels = _ADJECTIVE_LABELS if is_adjective else _COMPLEMENT_LABELS
        return self._build_phrase(argument.word, labels)

    def _build_phrase(self, root: Word, labels: Collection[str]) -> Phrase:
        sentence = self._sentence
        return Phrase.from_root(sentence[root.id - 1], sentence, self.graph.children, labels)
