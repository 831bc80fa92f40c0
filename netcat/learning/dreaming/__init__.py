"""The search for refinements that have evidence in the examples and reject dreams."""
