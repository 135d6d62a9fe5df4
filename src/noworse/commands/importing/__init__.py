"""`import`: a suite from what a team already has."""
