"""Defines the inputs and outputs of the networks, which are the same on every backend."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from operator import itemgetter
from typing import Any, NamedTuple, TypeVar

from numpy.typing import NDArray

type Tensor = Any  # a NumPy array or a TensorFlow tensor
type Arrays = dict[str, NDArray]

# The input names of compiled graphs and SavedModels. Models store them, so they cannot change.
LENGTHS_INPUT = "lengths"
CHARACTERS_INPUT = "characters"
CHARACTER_TABLE_INPUT = "spellings"
SUBWORD_IDS_INPUT = "pieces"
SUBWORD_COUNTS_INPUT = "piece_counts"
SUBWORD_START_INPUT = "piece_start"
SUBWORD_SIZE_INPUT = "piece_size"
_SOURCE_INPUT_PREFIX = "source_"


class Subwords(NamedTuple):
    """Holds the input of a backbone.

    Attributes:
        ids: The padded subword ids, `[batch, subwords]`.
        counts: The number of subwords in each row, `[batch]`.
        states: The cached output of the frozen layers, `[batch, subwords, dim]`. Only training
            sets it.
    """

    ids: Tensor
    counts: Tensor
    states: Tensor = None


class Batch(NamedTuple):
    """Holds the padded input ids of a network.

    A position is a character for the segmenter, and a word for the parser. In the parser's rows,
    position 0 is the root.

    Attributes:
        lengths: The number of positions in each row, `[batch]`.
        ids: One `[batch, positions]` array for each input column.
        character_table: The character ids of each distinct form, `[forms, SPELLING_WIDTH]`. The
            column `CHARACTERS_INPUT` of `ids` indexes its rows.
        source: The input of the source encoder of a stacked model.
        subwords: The input of the backbone, if the model has one.
    """

    lengths: Tensor
    ids: dict[str, Tensor]
    character_table: Tensor = None
    source: Batch | None = None
    subwords: Subwords | None = None

    def to_inputs(self) -> dict[str, Tensor]:
        """Returns the arrays of this batch by their input names in a graph."""
        inputs = dict(self.ids)
        if self.character_table is not None:
            inputs[CHARACTER_TABLE_INPUT] = self.character_table
        if self.subwords:
            inputs[SUBWORD_IDS_INPUT] = self.subwords.ids
            inputs[SUBWORD_COUNTS_INPUT] = self.subwords.counts
        if self.source:
            for name, ids in self.source.to_inputs().items():
                if name != LENGTHS_INPUT:
                    inputs[_SOURCE_INPUT_PREFIX + name] = ids
        inputs[LENGTHS_INPUT] = self.lengths
        return inputs

    @classmethod
    def from_inputs(cls, inputs: Mapping[str, Tensor]) -> Batch:
        """Builds a batch from `inputs`, a mapping such as `to_inputs` returns."""
        ids, source_inputs = {}, {}
        for name, values in inputs.items():
            if name.startswith(_SOURCE_INPUT_PREFIX):
                source_inputs[name.removeprefix(_SOURCE_INPUT_PREFIX)] = values
            else:
                ids[name] = values
        lengths = ids.pop(LENGTHS_INPUT)
        character_table = ids.pop(CHARACTER_TABLE_INPUT, None)
        source = subwords = None
        if source_inputs:
            source = cls.from_inputs(source_inputs | {LENGTHS_INPUT: lengths})
        if SUBWORD_IDS_INPUT in ids:
            subwords = Subwords(ids.pop(SUBWORD_IDS_INPUT), ids.pop(SUBWORD_COUNTS_INPUT))
        return cls(lengths, ids, character_table, source, subwords)

    def map_parts(self, transform: Callable[[Batch], Batch]) -> Batch:
        """Applies `transform` to this batch and to its `source`, and returns the result."""
        return transform(self)._replace(source=self.source and self.source.map_parts(transform))


class Example(NamedTuple):
    """Holds a batch and its training targets.

    Attributes:
        batch: The inputs.
        targets: The gold classes, by the name of the head. The loss ignores negative ones.
        slots: The positions in the stack and buffer windows at each step of the oracle,
            `[batch, steps, slots]`.
        is_legal: Whether each transition is legal at each step, `[batch, steps, transitions]`.
        arcs: The positions of the head and the dependent of each arc, `[batch, positions, 2]`.
    """

    batch: Batch
    targets: dict[str, Tensor]
    slots: Tensor = None
    is_legal: Tensor = None
    arcs: Tensor = None


class Encoding(NamedTuple):
    """Holds the encoder's output for each word.

    The last four fields are the largest matrix products of the heads, which are faster inside the
    compiled graph. The decoder computes those that are `None` from `vectors`.

    Attributes:
        vectors: The contextual word vectors.
        tagger_states: The input of the tag classifiers.
        arc_projections: The head selector's projections of each word as a dependent and as a head.
        moves: The first-layer projections of the transition MLP.
        source_moves: The same for the source branch of a stacked model.
        labels: The first-layer projections of the label MLP. They lack the term for the UPOS,
            which the decoder chooses.
    """

    vectors: Tensor
    tagger_states: Tensor = None
    arc_projections: Tensor = None
    moves: Tensor = None
    source_moves: Tensor = None
    labels: Tensor = None


class Boundaries(NamedTuple):
    """Holds the segmenter's output: the `logits` of each boundary type, for each character."""

    logits: Tensor


# The output name of each field in compiled graphs and SavedModels, which models store too.
ENCODING_OUTPUTS = Encoding(
    vectors="vectors",
    tagger_states="tagger_states",
    arc_projections="roles",
    moves="moves",
    source_moves="source_moves",
    labels="labels",
)
BOUNDARY_OUTPUTS = Boundaries(logits="logits")
_OUTPUT_NAME_BY_FIELD = ENCODING_OUTPUTS._asdict() | BOUNDARY_OUTPUTS._asdict()
_FIELD_BY_OUTPUT_NAME = {name: field for field, name in _OUTPUT_NAME_BY_FIELD.items()}

Output = TypeVar("Output", Encoding, Boundaries)

# Runs a network, and returns one row for each position that is not padding. It is thread-safe.
type Backend[T] = Callable[[Batch], T]


def to_named_outputs(output: Encoding | Boundaries) -> dict[str, Tensor]:
    """Returns the fields of `output` that are set, by their output names in a graph."""
    return {
        _OUTPUT_NAME_BY_FIELD[field]: values
        for field, values in output._asdict().items()
        if values is not None
    }


def from_named_outputs[T](output_type: Callable[..., T], outputs: Mapping[str, Tensor]) -> T:
    """Builds an `Encoding` or `Boundaries` from the outputs of a graph.

    Args:
        output_type: The class to build, or a function that takes its fields as keywords.
        outputs: The arrays by output name. A name without a field, as in an export of format 1,
            is passed on unchanged.
    """
    fields = {_FIELD_BY_OUTPUT_NAME.get(name, name): values for name, values in outputs.items()}
    return output_type(**fields)


def batch_by_length[T](
    items: Iterable[T], max_positions: int, get_length: Callable[[T], int]
) -> Iterator[list[T]]:
    """Groups items of similar length into batches, from the shortest to the longest.

    Args:
        items: The items to group.
        max_positions: The maximum size of a batch, including padding. A longer item forms a batch
            by itself.
        get_length: Returns the number of positions of an item.
    """
    batch: list[T] = []
    for length, item in sorted(((get_length(item), item) for item in items), key=itemgetter(0)):
        if batch and (len(batch) + 1) * length > max_positions:
            yield batch
            batch = []
        batch.append(item)
    if batch:
        yield batch
