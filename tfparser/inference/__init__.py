"""Inference: the public parser, its router, scheduler and pipeline. It imports no TensorFlow."""
