"""The tables of docs/performance.md.

Each generator takes the results of one part of the benchmark, and yields a header, then the rows.
"""

from collections.abc import Callable
from typing import Any

from scripts.benchmarking.measurement import Measurements
from scripts.benchmarking.systems import BASELINE_NAMES
from scripts.markdown_tables import Rows


def generate_speed_rows(results: list[Measurements]) -> Rows:
    """Lists each system in `results`. Columns that no system has a value for are omitted."""
    baselines = [result for result in results if result["name"] in BASELINE_NAMES]

    def format_cells(result: Measurements) -> dict[str, str | float]:
        latency = result.get("latency_seconds")  # a short text may have no sentence of that length
        return {
            "Parser": result["name"],
            "LAS": result["las"] or "",
            "Words": f"{round(result['word_count'], -2):,.0f}",
            "Words/s": _format_speed(result["speed"]),
            "Range": " - ".join(map(_format_speed, result["speed_range"])),
            **{
                f"Ratio to {baseline['name']}": result["speed"] / baseline["speed"]
                for baseline in baselines
            },
            "Sentence, ms": "" if latency is None else f"{1000 * latency:.1f}",
            "Start-up, s": result["startup_seconds"],
            "Memory, MB": f"{result['peak_bytes'] / 1e6:,.0f}",
        }

    rows = list(map(format_cells, results))
    yield (header := [name for name in rows[0] if any(row[name] for row in rows)])
    yield from ([row[name] for name in header] for row in rows)


def generate_interface_rows(results: list[Measurements]) -> Rows:
    """Lists each interface in `results`. A cell holds one value for each language."""
    results_by_key = {
        (result["name"], result["lang"], result["size"]): result for result in results
    }
    names = list(dict.fromkeys(result["name"] for result in results))
    languages = list(dict.fromkeys(result["lang"] for result in results))

    def compute_values(name: str, lang: str) -> tuple[float, ...]:
        book, first_book = (results_by_key[key, lang, "book"] for key in (name, names[0]))
        return (
            *(1000 * results_by_key[name, lang, size]["seconds"] for size in ("tweet", "page")),
            book["word_count"] / book["seconds"] / 1000,
            100 * first_book["seconds"] / book["seconds"],
        )

    yield "Interface", "Tweet, ms", "Page, ms", "Book, 1000 words/s", "% of the first row"
    for name in names:
        columns = zip(*(compute_values(name, lang) for lang in languages), strict=True)
        yield name, *(" / ".join(f"{value:,.0f}" for value in values) for values in columns)


def generate_machine_rows(description: dict[str, str]) -> Rows:
    """Lists the items of `description`."""
    yield "Property", "Value"
    yield from description.items()


def generate_scale_rows(results: list[Measurements]) -> Rows:
    """Lists the time and memory for each large input in `results`."""
    yield "Command", "Input", "Words", "Seconds", "Memory, MB"
    for result in results:
        yield (
            f"`{result['command']}`",
            f"`{result['format']}`",
            f"{result['word_count']:,}",
            f"{result['seconds']:.1f}",
            f"{result['peak_bytes'] / 1e6:.0f}",
        )


def generate_search_rows(results: list[Measurements]) -> Rows:
    """Lists the speed and memory of each search in `results`."""
    yield "Pattern", "Output", "Words/s", "Memory, MB"
    for result in results:
        yield (
            f"`{result['pattern']}`",
            f"`{result['flag']}`",
            _format_speed(result["word_count"] / result["seconds"]),
            f"{result['peak_bytes'] / 1e6:.0f}",
        )


def _format_speed(words_per_second: float) -> str:
    return f"{round(words_per_second, -2):,.0f}"


# The keys are the command's arguments, and the table markers in docs/performance.md.
ROW_GENERATORS: dict[str, Callable[[Any], Rows]] = {
    "machine": generate_machine_rows,
    "english": generate_speed_rows,
    "languages": generate_speed_rows,
    "accurate": generate_speed_rows,
    "interfaces": generate_interface_rows,
    "search": generate_search_rows,
    "scale": generate_scale_rows,
}
