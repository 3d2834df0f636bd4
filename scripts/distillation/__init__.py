"""Rebuilds the bundled models of one language each."""
