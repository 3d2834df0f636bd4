"""The configuration of a model and its training: keys, presets and overrides."""
