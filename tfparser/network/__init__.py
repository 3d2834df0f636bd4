"""Defines the Keras networks of the parser and the segmenter.

Two kinds of names in this package are stored data, and cannot change:

- Layer and weight names (`name=`) form the weight paths of a model directory.
- A `.keras` file addresses the parser's weights by the Python attribute that holds each layer,
  and by the class name of a layer inside a list or dictionary.
"""
