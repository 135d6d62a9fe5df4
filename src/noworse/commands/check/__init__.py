"""`noworse check`"""
