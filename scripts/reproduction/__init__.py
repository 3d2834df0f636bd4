"""Defines and runs the experiments of docs/results.md, and generates its tables."""
