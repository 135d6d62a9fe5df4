"""Logs of real requests, each read into one shape."""
