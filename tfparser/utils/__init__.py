"""Utilities that do not depend on parsing: files, caches, threads and runtime settings."""
