"""`noworse why`"""
