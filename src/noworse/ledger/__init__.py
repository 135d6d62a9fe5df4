"""The written record: what was frozen, looked at, predicted and decided."""
