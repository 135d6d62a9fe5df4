"""Python arms on Ray. A call goes from `session` to `driver`, `pool`, `actor` and the guest worker.

Only `driver` and `pool` import Ray, and never in noworse's own process.
"""
