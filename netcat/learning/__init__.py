"""Learners of grammars from positive examples, and the parts that they share."""
