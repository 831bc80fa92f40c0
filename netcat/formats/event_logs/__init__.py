"""Event logs, in which one pattern is the string of activities of one case."""
