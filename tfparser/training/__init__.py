"""Trains a model from annotated sentences. `workflow.py` has the steps of a run."""
