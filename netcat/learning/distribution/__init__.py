"""Learning a probability distribution from strings or rooted trees."""
