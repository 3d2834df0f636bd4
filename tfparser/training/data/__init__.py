"""Reads and validates training sentences, and converts them to batches of examples."""
