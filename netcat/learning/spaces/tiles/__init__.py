"""The instance space of tile maps."""
