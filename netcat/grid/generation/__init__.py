"""Generation of new drawings, and completion of partial ones."""
