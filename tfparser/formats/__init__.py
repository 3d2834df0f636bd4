"""Readers and writers of the input and output formats. Nothing here knows of a parser."""
