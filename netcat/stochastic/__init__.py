"""Multiplicities, Obj and Cost, and the scores and samples that they define."""
