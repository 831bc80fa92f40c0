"""The reader and the writers of line drawings in text."""
