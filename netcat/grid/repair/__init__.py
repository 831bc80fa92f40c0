"""Repair of a drawing by the fewest edge insertions and deletions."""
