"""`Document`, `Sentence` and `Word`, and the queries on them. Nothing here uses a model."""
