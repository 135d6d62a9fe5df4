"""`noworse cache`"""
