"""Instance spaces: what the wake-dream learner needs to know about each kind of pattern."""
