"""The part of ``repair`` for each kind of pattern. Each yields the output, and reports the edits."""
