"""A promptfoo configuration as a suite, with a list of all that has no counterpart."""
