def sweep_recruiting() -> None:
    """A link needs no upkeep."""
