"""The one exception that bad input raises."""


class InputError(ValueError):
    """A refusal whose message, fit to show a user, names the file, row, cause and remedy."""
