"""The drawings that a grammar accepts: enumeration, generation, comparison and repair, by SAT solving."""
