"""The CoNLL 2018 metrics and error analysis, without importing TensorFlow."""
