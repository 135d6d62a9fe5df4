"""`noworse plan`"""
