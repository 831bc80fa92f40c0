"""Flows: the multiplicities that finite patterns can have, computed exactly."""
