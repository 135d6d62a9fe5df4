"""Tables and YAML in, as text."""
