"""Runs a network for parsing: on ONNX Runtime, in Keras, or as a local or remote SavedModel."""
