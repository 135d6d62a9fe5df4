"""`noworse review`"""
