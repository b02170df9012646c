"""Runs two published studies from short study files, and replays their real answers over HTTP.

    python -m benchmarks.replay FOLDER --json

FOLDER holds restaurant_ratings.csv.gz (from RankME), and answers_outputs.csv.gz with
answers_pairs.csv.gz (from PandaLM). It fails unless each report agrees with pandas on those files.
"""

import argparse
import json
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any

import httpx
import pandas as pd
from lxml import html

from benchmarks.servers import Lab, running_lab

CRITERIA = ["informativeness", "naturalness", "quality"]
# Most outputs have three ratings and a few have five. Raters beyond those answer "cannot say".
RESTAURANTS = """\
stimuli = "{folder}/restaurant_ratings.csv.gz"
task = "rating"
baseline = "baseline"
raters = 5
show = [{{ column = "input", label = "Facts", format = "code" }}, {{ column = "output" }}]
[[questions]]
name = "informativeness"
text = "Does the sentence give all the facts?"
points = 6
cannot_say = true
[[questions]]
name = "naturalness"
text = "Could a native speaker have written it?"
points = 6
cannot_say = true
[[questions]]
name = "quality"
text = "How good are its grammar and fluency?"
points = 6
cannot_say = true
"""
CHAT = """\
stimuli = "{folder}/answers_outputs.csv.gz"
pairs = "{folder}/answers_pairs.csv.gz"
task = "preference"
ties = true
raters = 3
[[show]]
column = "instruction"
[[show]]
column = "input"
[[show]]
column = "output"
format = "markdown"
"""
# From a trial's item and its conditions, in the order of their sides, to the fields to send.
Answer = Callable[[str, list[str]], dict[str, Any]]


def _replay(lab: Lab, toml: str, answer: Answer) -> dict[str, Any]:
    (lab.folder / "study.toml").write_text(toml)
    study = json.loads(lab.run("study", "create", lab.folder / "study.toml", "--json"))["study"]
    entry = lab.launch(study)
    # Pages name no condition, so the frozen design says what each one shows.
    design = lab.python(
        "from evaluation.models import FrozenDesign\n"
        f"print(FrozenDesign.objects.get(study={study}).document)"
    )
    with httpx.Client(base_url=lab.address, follow_redirects=True, trust_env=False) as site:
        for number, block in enumerate(json.loads(design)["blocks"]):
            page = site.get(f"{entry}?id=replayed-{number}")
            answers = [answer(trial["item"], trial["conditions"]) for trial in block]
            for fields in [{"consent": "yes"}, {}, *answers]:
                form = dict(html.fromstring(page.text).forms[0].form_values())
                page = site.post(page.url, data=form | fields).raise_for_status()
    report = json.loads(lab.run("study", "report", study, "--json"))
    return dict(report, toml_lines=len(toml.splitlines()))


def _restaurants(lab: Lab, folder: Path) -> dict[str, Any]:
    ratings = pd.read_csv(folder / "restaurant_ratings.csv.gz", dtype={"item": str})
    waiting = defaultdict(list)
    for row in ratings.to_dict("records"):
        waiting[row["item"], row["condition"]].append(row)

    def answer(item: str, conditions: list[str]) -> dict[str, Any]:
        row = (waiting[item, conditions[0]] or [{}]).pop()
        return {f"q_{name}": row.get(name, "cannot_say") for name in CRITERIA}

    report = _replay(lab, RESTAURANTS.format(folder=folder), answer)
    expected = ratings.groupby("condition")[CRITERIA].mean().round(9).to_dict()
    outcomes = {name: report["outcomes"][f"q_{name}"] for name in CRITERIA}
    means = {
        name: {c: round(f["mean"], 9) for c, f in own.items()} for name, own in outcomes.items()
    }
    return {
        "toml_lines": report["toml_lines"],
        "ratings": sum(each["n"] for each in outcomes[CRITERIA[0]].values()),
        "means": means,
        "agrees": means == expected,
    }


def _chat(lab: Lab, folder: Path) -> dict[str, Any]:
    choices = pd.read_csv(folder / "answers_pairs.csv.gz", dtype=str)
    winners = choices["first"].where(choices["choice"] == "first", choices["second"])
    choices["winner"] = winners.mask(choices["choice"] == "tie", "tie")
    waiting = defaultdict(list)
    for row in choices.to_dict("records"):
        waiting[row["item"], frozenset([row["first"], row["second"]])].append(row["winner"])

    def answer(item: str, conditions: list[str]) -> dict[str, Any]:
        sides = dict(zip([*conditions, "tie"], ["first", "second", "tie"], strict=True))
        return {"side": sides[waiting[item, frozenset(conditions)].pop()]}

    report = _replay(lab, CHAT.format(folder=folder), answer)
    wins = {row["condition"]: row["wins"] for row in report["ranking"]}
    ties = sum(row["ties"] for row in report["ranking"]) // 2
    return {
        "toml_lines": report["toml_lines"],
        "items": report["items"],
        "answers": report["answers"],
        "ties": ties,
        "wins": wins,
        "agrees": wins | {"tie": ties} == choices["winner"].value_counts().to_dict(),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    folder = options.folder.resolve()
    with running_lab(embedded=True) as lab:
        results = {"restaurants": _restaurants(lab, folder), "chat": _chat(lab, folder)}
    print(json.dumps(results, indent=None if options.json else 2))
    if not all(each["agrees"] for each in results.values()):
        raise SystemExit("A report disagrees with the file that was replayed.")


if __name__ == "__main__":
    main()
