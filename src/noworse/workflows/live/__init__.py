"""The steps of `noworse ab`."""
