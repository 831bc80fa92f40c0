"""Independent rules about strings, learnt separately and combined by pullback."""
