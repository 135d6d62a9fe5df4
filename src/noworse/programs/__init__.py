"""Running the user's code, always in a process of its own."""
