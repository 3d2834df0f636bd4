"""Reads and writes models and exports, without importing TensorFlow."""
