"""Conditions that cross several factors, each within or between raters."""

from collections.abc import Sequence
from math import prod

from pydantic import Field

from evaluation.design.presets.base import Arm
from evaluation.design.settings import Column, Line, Settings


class Factor(Settings):
    name: Column = Field(description="The column of the stimuli that gives each condition's level.")
    between: bool = Field(False, title="Each person sees only one of its levels")
    # Each level's conditions. A draft reads them from the column, if the stimuli have it.
    levels: dict[Line, list[Line]] = {}

    def in_order_of(self, conditions: Sequence[str]) -> dict[str, list[str]]:
        """PostgreSQL does not keep the order of keys, so the conditions give the levels theirs."""
        order = dict.fromkeys(filter(None, map(self.level_of, conditions)))
        return {level: self.levels[level] for level in order}

    def level_of(self, condition: str) -> str | None:
        return next((level for level, own in self.levels.items() if condition in own), None)


def check_crossing(factors: Sequence[Factor], conditions: Sequence[str]) -> None:
    """Every combination of levels must be exactly one condition."""
    if not factors:
        return
    seen: dict[tuple, str] = {}
    for factor in factors:
        if len(factor.levels) < 2:
            raise ValueError(f"The factor {factor.name} needs two levels among these conditions")
        for name in conditions:
            if sum(name in own for own in factor.levels.values()) != 1:
                raise ValueError(f"The condition {name} needs exactly one level of {factor.name}")
    for name in conditions:
        other = seen.setdefault(tuple(factor.level_of(name) for factor in factors), name)
        if other != name:
            raise ValueError(f"The conditions {other} and {name} have the same levels")
    if (needed := prod(len(factor.levels) for factor in factors)) != len(conditions):
        raise ValueError(
            f"The factors make {needed} combinations, and there are {len(conditions)} conditions. "
            "Give each combination a condition"
        )


def rater_groups(factors: Sequence[Factor], arms: Sequence[Arm]) -> list[list[Arm]]:
    """The arms that may share a block, because they agree in every factor between raters."""
    groups: dict[tuple, list[Arm]] = {}
    for arm in arms:
        levels = tuple(factor.level_of(arm[0]) for factor in factors if factor.between)
        groups.setdefault(levels, []).append(arm)
    return list(groups.values())
