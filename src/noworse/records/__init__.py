"""The data types that the other layers hand to each other."""
