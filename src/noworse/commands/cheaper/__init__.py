"""`noworse blocks`, `cost`, `ablate` and `shrink`"""
