"""The table reader that every line-oriented format shares."""
