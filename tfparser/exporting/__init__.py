"""Exports a model directory as a SavedModel for TF Serving."""
