"""The one error that users are meant to see."""


class InputError(ValueError):
    """A file, argument or setting cannot be used. The message gives the cause and the fix."""
