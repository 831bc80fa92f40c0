"""The ``netcat-grammar`` program."""
