"""The one exception that bad input raises."""


class InputError(ValueError):
    """A refusal whose message, fit to show a user, names the file, row, cause and remedy."""

    # On a page that has no flags: the option that would settle it, if there is one.
    option = ""
