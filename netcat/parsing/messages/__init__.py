"""The wording of a conflict, for each kind of pattern."""
