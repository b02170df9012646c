"""The one kind of error that a user can cause."""


class ModelingError(ValueError):
    """A refusal whose message names the cause and what to do about it."""
