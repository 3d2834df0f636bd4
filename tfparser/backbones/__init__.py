"""Locates and reads the files of pretrained transformers, and splits text into their subwords."""
