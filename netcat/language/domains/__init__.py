"""The representation of a `Language` over each domain."""
