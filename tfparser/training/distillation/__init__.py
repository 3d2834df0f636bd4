"""Trains a student model on plain text that a teacher model has annotated."""
