"""Reading the user's files as text, and writing them back as they were saved."""
