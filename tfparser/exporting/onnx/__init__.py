"""Compiles a Keras network to ONNX graphs in float32 and int8.

The compiler translates traced TensorFlow ops, and does not depend on any layer class.
"""
