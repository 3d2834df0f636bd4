"""Interactive standard input, which is processed before the writer closes it."""

import io
import re
import select
import sys
from typing import Any

LINE_END, PARAGRAPH_END = re.compile(rb"\n\Z"), re.compile(rb"\n[ \t\r]*\n\Z")

_PAUSE_TIMEOUT_SECONDS = 0.03
_TAIL_BYTES = 200


class _PausingFile(io.FileIO):
    def __init__(self, boundary: re.Pattern[bytes]) -> None:
        super().__init__(sys.stdin.fileno(), closefd=False)
        self.boundary, self.tail, self.is_paused = boundary, b"", False

    def readinto(self, buffer: Any) -> int:
        if self.boundary.search(self.tail) and not self.is_paused:
            self.is_paused = not select.select([self], [], [], _PAUSE_TIMEOUT_SECONDS)[0]
        byte_count = 0 if self.is_paused else super().readinto(buffer) or 0
        self.tail = (self.tail + bytes(buffer[:byte_count]))[-_TAIL_BYTES:]
        return byte_count


class PausingInput(io.TextIOWrapper):
    """Reports end of file when the writer pauses after `boundary`, until `resume` is called."""

    def __init__(self, boundary: re.Pattern[bytes], encoding: str) -> None:
        self._file = _PausingFile(boundary)
        super().__init__(io.BufferedReader(self._file), encoding, newline="")
        self.characters_read = self.lines_read = 0

    def read(self, size: int | None = -1) -> str:
        return self._update_counts(super().read(size))

    def readline(self, size: int = -1) -> str:  # type: ignore[override]
        return self._update_counts(super().readline(size))

    def resume(self) -> bool:
        """Continues after a pause. Returns False if the end of file was real."""
        was_paused, self._file.is_paused, self._file.tail = self._file.is_paused, False, b""
        return was_paused

    def _update_counts(self, text: str) -> str:
        self.characters_read += len(text)
        self.lines_read += text.count("\n")
        return text
