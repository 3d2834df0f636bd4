"""Splits raw text into sentences and words with a character classifier, without TensorFlow."""
