"""The default learner: it splits on evidence, halts by dreaming, and then merges."""
