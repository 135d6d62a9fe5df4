"""`noworse ab`"""
