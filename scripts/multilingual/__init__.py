"""Builds the bundled multilingual model."""
