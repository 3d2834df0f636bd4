"""Measures speed and memory for docs/performance.md. `scripts/benchmark` runs this package."""
