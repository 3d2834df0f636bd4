"""Converts sentences to integer ids, and fits the tables that need no network."""
