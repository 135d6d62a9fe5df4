"""Live A/B tests: their size, their files and their result."""
