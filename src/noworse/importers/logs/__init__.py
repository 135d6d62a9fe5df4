"""Other eval tools' logs, read into one shape and then into tables of answers."""
