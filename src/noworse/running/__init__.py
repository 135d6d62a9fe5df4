"""Requests to answers, with concurrency, retries and the cache."""
