"""Selects, downloads and loads UD treebanks. Only `builder` and `records` import TFDS."""
