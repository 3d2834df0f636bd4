"""The corpus job: parses many documents, in local processes or on Apache Beam."""
