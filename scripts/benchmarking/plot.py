"""Plots LAS against speed, both from raw text."""

from collections.abc import Sequence
from pathlib import Path

from matplotlib.figure import Figure

from scripts.benchmarking.measurement import Measurements

_STANZA_LAS = 86.77  # as published by its authors


def plot_accuracy_and_speed(results: Sequence[Measurements], path: Path) -> None:
    """Saves a plot of `results` to `path`. Another parser without a score is a vertical line."""
    figure = Figure(figsize=(8, 3.6), layout="constrained")
    axes = figure.subplots()
    for result in results:
        name, speed, las = result["name"], result["speed"] / 1000, result["las"]
        if las and "float32" not in name:
            axes.plot(speed, las, "o", color="tab:orange")
            axes.annotate(name, (speed, las), (0, 7), textcoords="offset points", ha="center")
        elif not name.startswith("tfparser"):
            axes.axvline(speed, color="tab:blue", linestyle=":")
            transform = axes.get_xaxis_transform()
            axes.text(speed, 0.03, name, transform=transform, rotation=90, ha="right", size="small")
    axes.axhline(_STANZA_LAS, color="tab:gray", linestyle="--")
    label, transform = "Stanza, published, on release 2.12", axes.get_yaxis_transform()
    axes.text(0.99, _STANZA_LAS, label, transform=transform, ha="right", va="bottom", size="small")
    axes.set(xlabel="Thousand words of raw text per second", ylabel="LAS, en_ewt 2.16")
    axes.margins(0.15, 0.5)
    axes.set_xlim(left=0)
    figure.savefig(path, dpi=100)
