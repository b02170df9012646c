"""A user's scheme: concepts, outcomes in order, and the tree from the first to the second."""

import re
import tomllib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from statistics import fmean
from typing import Any
from unicodedata import normalize

from modeling.errors import ModelingError

SHIPPED = {path.stem: path for path in sorted(Path(__file__).with_name("schemes").glob("*.toml"))}
MOST_BYTES = 100_000
_MOST_ENTRIES = 24
_LONGEST_NAME = 200

Step = tuple[int, bool]
"""A concept's position, and whether it is present."""


@dataclass(frozen=True)
class Concept:
    name: str
    description: str


@dataclass(frozen=True)
class Outcome:
    name: str
    labels: tuple[str, ...]  # what a corpus may call it, besides its name


@dataclass(frozen=True)
class Leaf:
    path: tuple[Step, ...]
    outcome: int


@dataclass(frozen=True)
class Scheme:
    name: str
    sensitive: bool
    concepts: tuple[Concept, ...]
    outcomes: tuple[Outcome, ...]
    leaves: tuple[Leaf, ...]
    source: str  # the TOML, which is how a scheme is stored and sent

    def context(self, outcome: int) -> list[int]:
        """The concepts on the paths to an outcome."""
        paths = (leaf.path for leaf in self.leaves if leaf.outcome == outcome)
        return sorted({concept for path in paths for concept, _ in path})

    def side(self, concept: int) -> int:
        """1 if finding the concept leads to later outcomes, -1 if to earlier ones, or else 0."""
        branches: dict[tuple[Step, ...], list[int]] = defaultdict(list)
        for leaf in self.leaves:
            for depth, (asked, _) in enumerate(leaf.path, start=1):
                if asked == concept:
                    branches[leaf.path[:depth]].append(leaf.outcome)
        lead = sum(fmean(ends) * (1 if path[-1][1] else -1) for path, ends in branches.items())
        return (lead > 1e-9) - (lead < -1e-9)

    def leaf_of(self, present: Sequence[bool]) -> int:
        return next(
            number
            for number, leaf in enumerate(self.leaves)
            if all(present[concept] == wanted for concept, wanted in leaf.path)
        )

    def outcomes_of(self, labels: Sequence[str]) -> list[int]:
        known = {
            _key(label): number
            for number, outcome in enumerate(self.outcomes)
            for label in (outcome.name, *outcome.labels)
        }
        for row, label in enumerate(labels, start=1):
            if _key(label) not in known:
                # A wrongly chosen column could put a sensitive text here.
                shown = "" if self.sensitive else f", {label[:60]!r},"
                raise ModelingError(
                    f"The label of document {row}{shown} is no outcome of the scheme "
                    f"{self.name!r} ({', '.join(each.name for each in self.outcomes)}). "
                    "Add it to an outcome's `labels`, or choose another scheme."
                )
        return [known[_key(label)] for label in labels]


class _Fault(Exception):
    """What is wrong, before the file's name is put in front."""


def load_scheme(name: str | Path) -> Scheme:
    """From a file, or by the name of a shipped scheme."""
    path = Path(name).expanduser()
    if not path.is_file():
        path = SHIPPED.get(str(name), path)
    try:
        with path.open("rb") as file:
            return parse_scheme(file.read(MOST_BYTES + 1), path.name)
    except OSError as error:
        raise ModelingError(
            f"{name}: {error.strerror}. Give a scheme's TOML file, or one of: {', '.join(SHIPPED)}."
        ) from error


def parse_scheme(content: str | bytes, filename: str = "The scheme") -> Scheme:
    try:
        if len(content) > MOST_BYTES:
            raise _Fault(f"it is over {MOST_BYTES:,} bytes long, so it is not a scheme")
        source = content.decode("utf-8-sig") if isinstance(content, bytes) else content
        return _scheme(tomllib.loads(source), source)
    except UnicodeDecodeError:
        fault = "it is not UTF-8 text. Save it again as UTF-8"
    except _Fault as error:
        fault = str(error)
    except (ValueError, RecursionError) as error:
        fault = f"it is not valid TOML. {error}"
    raise ModelingError(f"{filename}: {fault}.")


def _scheme(data: dict[str, Any], source: str) -> Scheme:
    version = data.get("format_version", 1)
    if type(version) is not int:
        raise _Fault("`format_version` must be a whole number, without quotes")
    if version != 1:
        raise _Fault(f"its format_version is {version!r}, and this release reads 1")
    required = ["name", "concepts", "outcomes", "tree"]
    _check_keys(data, "the file", required, ["format_version", "sensitive"])
    if not isinstance(sensitive := data.get("sensitive", False), bool):
        raise _Fault("`sensitive` must be true or false, without quotes")
    concepts = [
        Concept(_name(entry["name"], place), _text(entry["description"], f"{place}'s description"))
        for place, entry in _entries(data, "concept", 1, ["name", "description"], [])
    ]
    outcomes = [
        Outcome(_name(entry["name"], place), _labels(entry.get("labels", []), place))
        for place, entry in _entries(data, "outcome", 2, ["name"], ["labels"])
    ]
    concept_names, outcome_names = [c.name for c in concepts], [o.name for o in outcomes]
    _check_distinct([[name] for name in concept_names], "concepts")
    _check_distinct([[each.name, *each.labels] for each in outcomes], "outcomes")
    leaves = tuple(_leaves(data["tree"], "tree", (), concept_names, outcome_names))
    for number, name in enumerate(outcome_names):
        if all(leaf.outcome != number for leaf in leaves):
            raise _Fault(f"no branch of the tree ends in the outcome {name!r}. Add one")
    asked = {concept for leaf in leaves for concept, _ in leaf.path}
    for number, name in enumerate(concept_names):
        if number not in asked:
            raise _Fault(f"the tree never asks for the concept {name!r}. Ask for it, or remove it")
    name = _name(data["name"], "the scheme")
    return Scheme(name, sensitive, tuple(concepts), tuple(outcomes), leaves, source)


def _leaves(
    node: Any, place: str, path: tuple[Step, ...], concepts: list[str], outcomes: list[str]
) -> Iterator[Leaf]:
    if path and not isinstance(node, dict):
        yield Leaf(path, _position(node, outcomes, place, "outcome"))
        return
    _check_keys(node, place, ["ask", "yes", "no"], [])
    concept = _position(node["ask"], concepts, f"{place}.ask", "concept")
    if concept in dict(path):
        raise _Fault(f"{place} asks for {concepts[concept]!r}, which its path has already settled")
    for branch, present in (("no", False), ("yes", True)):
        further = (*path, (concept, present))
        yield from _leaves(node[branch], f"{place}.{branch}", further, concepts, outcomes)


def _entries(
    data: dict[str, Any], kind: str, fewest: int, required: list[str], optional: list[str]
) -> Iterator[tuple[str, dict[str, Any]]]:
    entries = data[f"{kind}s"]
    if not isinstance(entries, list) or not fewest <= len(entries) <= _MOST_ENTRIES:
        raise _Fault(f"it needs {fewest} to {_MOST_ENTRIES} tables headed [[{kind}s]]")
    for number, entry in enumerate(entries, start=1):
        _check_keys(entry, f"{kind} {number}", required, optional)
        yield f"{kind} {number}", entry


def _check_keys(table: Any, place: str, required: list[str], optional: list[str]) -> None:
    if not isinstance(table, dict):
        raise _Fault(f"{place} must be a table with the keys {', '.join(required)}")
    for key in table:
        if key not in required + optional:
            raise _Fault(f"{place} has an unknown key {key!r}. {_hint(key, required + optional)}")
    for key in required:
        if key not in table:
            raise _Fault(f"{place} lacks `{key}`")


def _check_distinct(names_of_each: list[list[str]], kind: str) -> None:
    owners: dict[str, int] = {}
    for number, names in enumerate(names_of_each):
        for name in names:
            if owners.setdefault(_key(name), number) != number:
                raise _Fault(f"two {kind} are called {name!r}. Rename one")


def _position(value: Any, names: list[str], place: str, kind: str) -> int:
    keys = [_key(name) for name in names]
    if _key(str(value)) not in keys:
        raise _Fault(f"{place} names {value!r}, which is no {kind}. {_hint(str(value), names)}")
    return keys.index(_key(str(value)))


def _hint(given: str, known: list[str]) -> str:
    close = get_close_matches(given, known, n=1)
    return f"Perhaps you mean {close[0]!r}" if close else f"Choose from: {', '.join(known)}"


def _labels(value: Any, place: str) -> tuple[str, ...]:
    if not isinstance(value, list):
        raise _Fault(f'{place}\'s labels must be a list, such as ["1", "one"]')
    return tuple(_text(label, f"each of {place}'s labels") for label in value)


def _name(value: Any, place: str) -> str:
    name = _text(value, f"{place}'s name")
    if len(name) > _LONGEST_NAME:
        raise _Fault(f"{place}'s name is longer than {_LONGEST_NAME} characters")
    return name


def _text(value: Any, what: str) -> str:
    text = " ".join(str(value).split())
    if type(value) not in (str, int) or not text or "\0" in text:
        raise _Fault(f"{what} must be some text, in quotes")
    return text


def _key(name: str) -> str:
    """As when a corpus is read, "Food." is food, and "1.0" is 1."""
    return re.sub(r"\.0*$", "", " ".join(normalize("NFC", name).casefold().split()))
