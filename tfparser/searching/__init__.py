"""Searches dependency trees with Grew requests.

A request passes through `scanner` (tokens), `syntax` (clauses), `compilation` (constraints) and
`matching` (backtracking search).
"""
