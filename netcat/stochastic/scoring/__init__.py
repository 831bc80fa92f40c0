"""The scores and surprises of patterns under a stochastic grammar."""
