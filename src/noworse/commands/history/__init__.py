"""`pin`, `check --drift` and `history`: a suite over time."""
