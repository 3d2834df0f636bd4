"""Text that is derived from a source, with the source offsets of its characters."""

from array import array
from bisect import bisect_right
from collections.abc import Iterable

from tfparser.text.sentence import Sentence


class MappedText:
    """A text that is built from fragments, each of which replaces a span of a source.

    Args:
        source: The source, if that is itself derived. Offsets then refer to its own source.
    """

    def __init__(self, source: MappedText | None = None) -> None:
        self._source = source
        self._fragments: list[str] = []
        self._offsets = array("q", [0])  # The start of each fragment, and the end of the last.
        self._source_starts, self._source_ends = array("q"), array("q")

    def __len__(self) -> int:
        return self._offsets[-1]

    @property
    def text(self) -> str:
        """The concatenated fragments."""
        if len(self._fragments) != 1:
            self._fragments = ["".join(self._fragments)]
        return self._fragments[0]

    def append(self, fragment: str, start: int, end: int | None = None) -> None:
        """Appends `fragment`, which replaces `source[start:end]`, or is a copy without `end`."""
        if fragment:
            self._fragments.append(fragment)
            self._offsets.append(len(self) + len(fragment))
            self._source_starts.append(start)
            self._source_ends.append(start + len(fragment) if end is None else end)

    def map_offsets(self, offsets: Iterable[int], are_ends: bool = False) -> list[int]:
        """Converts offsets into `text` to offsets into the source.

        Args:
            offsets: The start offsets of spans that are not empty.
            are_ends: Whether they are end offsets instead.

        Returns:
            The source offsets. A span grows to include all of a replacement such as `&amp;`.
        """
        boundaries, source_offsets = self._offsets, []
        for offset in offsets:
            index = bisect_right(boundaries, offset - are_ends) - 1
            start, end = self._source_starts[index], self._source_ends[index]
            if end - start == boundaries[index + 1] - boundaries[index]:
                source_offsets.append(start + offset - boundaries[index])
            else:
                source_offsets.append(end if are_ends else start)
        if self._source is None:
            return source_offsets
        return self._source.map_offsets(source_offsets, are_ends)

    def map_word_offsets(self, sentence: Sentence) -> None:
        """Converts the `start` and `end` of the words of `sentence` to source offsets."""
        starts = self.map_offsets(sentence.get_column("start"))
        ends = self.map_offsets(sentence.get_column("end"), are_ends=True)
        sentence.set_columns({"start": starts, "end": ends})
