"""Files with a row for each answer."""
