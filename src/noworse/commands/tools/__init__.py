"""`noworse tools`"""
