"""A suite on disk, with its past: git, the cache's folder, runs and the ledger."""
