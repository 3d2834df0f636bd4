"""Transition systems, their oracles and the greedy decoder, in NumPy only.

Each operation advances all sentences of a batch by one step. A *position* is an index into the
whole batch, which holds each sentence's root followed by its words. `lengths` include the root.
A *move* is a transition, such as Shift.
"""
