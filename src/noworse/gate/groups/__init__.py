"""The search for harmed groups that no slice names."""
