"""Converts encoder outputs to CoNLL-U columns under fixed and learned constraints, in NumPy."""
