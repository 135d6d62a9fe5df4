"""The steps and the screen of each command."""
