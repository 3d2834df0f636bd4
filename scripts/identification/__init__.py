"""Builds and measures the word frequencies that identify languages."""
