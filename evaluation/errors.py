from analysis.errors import InputError
from modeling.errors import ModelingError


class Refused(Exception):
    """A request that cannot be met. The message names the cause and what to do next."""


class AlreadyDone(Refused):
    """The very same request has worked before, as after a double click."""


# Shown to the researcher as they are, without a traceback.
USER_ERRORS = (Refused, InputError, ModelingError)
