"""How long jobs report where they are."""

from collections.abc import Callable

Progress = Callable[[float, str], None]
"""Receives the finished fraction, from 0 to 1, and a short message. It may raise to cancel."""


def silent(fraction: float, message: str) -> None:
    """The progress of a caller who is not watching."""


def portion(progress: Progress, start: float, end: float) -> Progress:
    """Let one step report from 0 to 1 while the whole job moves from `start` to `end`."""
    return lambda fraction, message: progress(min(start + (end - start) * fraction, end), message)


def titled(progress: Progress, title: str) -> Progress:
    return lambda fraction, message: progress(fraction, f"{title}: {message}")
