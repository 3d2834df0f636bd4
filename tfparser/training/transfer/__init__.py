"""Initializes a model from a source model, by fine-tuning or stacking."""
