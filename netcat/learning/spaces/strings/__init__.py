"""The instance space of strings."""
