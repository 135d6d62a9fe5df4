"""`noworse set`"""
