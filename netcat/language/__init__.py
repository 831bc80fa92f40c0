"""Questions about what a grammar accepts."""
