"""The loop from arms to a verdict: ask, score, gate."""
