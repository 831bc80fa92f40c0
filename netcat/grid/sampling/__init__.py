"""Sampling from the stochastic grid language of section 3.3."""
