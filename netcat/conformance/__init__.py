"""Checking strings against a grammar: alignments, the rules that they break, and summaries of logs."""
