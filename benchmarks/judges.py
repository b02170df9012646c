"""Whether `analyze --judge` gives published figures, and whether its intervals cover.

--pandalm takes a folder with answers_pairs, answers_judges and answers_outputs, each a .csv.gz.
--alt-test takes the `data` folder of github.com/nitaytech/AltTest. Coverage is over seeded,
simulated studies in which people answer a random fifth of the items that a biased judge answers.
"""

import argparse
import json
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

from analysis.any_file import analyse_file
from analysis.judges.powered import powered
from analysis.simulation import TYPICAL_SHARES, draw_scores

_JUDGES = ["gemini_flash", "gemini_pro", "gpt-4o", "llama-31", "gpt-4o-mini", "mistral-v03"]
# Calderon, Reichart and Dror's results, as their repository prints them: the allowance, and each
# judge's winning rate and advantage in hundredths.
PUBLISHED: dict[str, tuple[float, list[tuple[int, int] | None]]] = {
    "wax": (0.1, [(38, 69), (50, 74), (50, 73), (0, 57), (0, 59), (0, 50)]),
    "lgbteen": (0.2, [(25, 71), (0, 67), (75, 77), (0, 72), (75, 76), (25, 75)]),
    "mtbench": (0.2, [(0, 72), (0, 76), (0, 77), (0, 69), (0, 74), (0, 68)]),
    "framing": (0.15, [(100, 83), (100, 91), (100, 92), (50, 80), (100, 87), (25, 80)]),
    "cebab_aspects": (0.1, [(70, 91), (90, 94), (90, 93), (60, 89), (50, 90), (10, 81)]),
    "summeval": (0.2, [(0, 46), (0, 44), (0, 48), (0, 58), (0, 54), (0, 62)]),
    "10k_prompts": (0.15, [(31, 67), (8, 63), (69, 76), (15, 67), (92, 80), (15, 67)]),
    "cebab_stars": (0.1, [(60, 82), (80, 87), (90, 90), (60, 85), (90, 89), (50, 83)]),
    "lesion": (0.15, [(17, 71), (100, 81), (0, 62), None, (67, 73), None]),
}
# Raters in the pool, and how much of the judge's answer is noise.
CASES = {"good_judge": (30, 0.15), "useless_judge": (30, 10.0), "five_raters": (5, 0.15)}
_ITEMS, _ANSWERED, _RATERS_PER_UNIT, _TRUE_DIFFERENCE = 400, 80, 3, 0.3


def pandalm(folder: Path) -> dict[str, Any]:
    people, judges, outputs = (
        folder / f"answers_{n}.csv.gz" for n in ("pairs", "judges", "outputs")
    )
    return analyse_file(people, judges=judges, outputs=outputs).to_json()["judges"]


def alt_test(folder: Path) -> dict[str, Any]:
    rows = []
    for name, (epsilon, published) in PUBLISHED.items():
        people, judges = (
            _long(folder / name / f"{who}_annotations.json", role)
            for who, role in (("human", "worker"), ("llm", "judge"))
        )
        with TemporaryDirectory() as scratch:
            judges.to_csv(file := Path(scratch, "judges.csv"), index=False)
            found = analyse_file(people, judges=file, epsilon=epsilon).to_json()["judges"]
        for judge, figures in zip(_JUDGES, published, strict=True):
            if figures:
                ours = tuple(round(100 * found[judge][k]) for k in ("winning_rate", "advantage"))
                rows.append({"data": name, "judge": judge, "ours": ours, "published": figures})
    different = [row for row in rows if row["ours"] != row["published"]]
    return {"rows": len(rows), "same": len(rows) - len(different), "different": different}


def _long(file: Path, role: str) -> pd.DataFrame:
    answers = json.loads(file.read_text(encoding="utf-8"))
    rows = [(who, *answer) for who, own in answers.items() for answer in own.items()]
    return pd.DataFrame(rows, columns=[role, "item", "value"])


def simulated_study(raters: int, noise: float, seed: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The judge is lenient, squeezes the scale, and reverses the conditions' true order."""
    chance = np.random.default_rng([raters, seed])
    units = pd.MultiIndex.from_product([range(_ITEMS), range(2)], names=["item", "condition"])
    verdicts = units.to_frame(index=False)
    quality = chance.normal(0, 0.6, _ITEMS).repeat(2) + chance.normal(0, 0.6, len(units))
    verdicts["verdict"] = 1 + 0.8 * quality - 0.4 * verdicts["condition"]
    verdicts["verdict"] += chance.normal(0, noise, len(units))
    answered = np.arange(2 * _ANSWERED).repeat(_RATERS_PER_UNIT)
    pools = chance.random((2 * _ANSWERED, raters)).argsort(axis=1)[:, :_RATERS_PER_UNIT]
    answers = verdicts.iloc[answered].reset_index(drop=True).assign(worker=pools.ravel())
    personal = draw_scores(answers, TYPICAL_SHARES.with_sd(0.6), chance)
    answers["value"] = quality[answered] + _TRUE_DIFFERENCE * answers["condition"] + personal
    return answers.astype({"condition": str}), verdicts.astype({"condition": str})


def coverage(raters: int, noise: float, studies: int) -> dict[str, Any]:
    rows = []
    for seed in range(studies):
        study = simulated_study(raters, noise, seed)
        for what, against in (("mean", None), ("difference", "0")):
            found = powered(*study, "1", against)
            low, high = found.estimate.interval()
            rows.append((what, low < _TRUE_DIFFERENCE < high, found.answers_saved))
    results = pd.DataFrame(rows, columns=["what", "covered", "saved"]).groupby("what")
    return {
        str(what): {
            "coverage": round(float(each["covered"].mean()), 4),
            "margin": round(1.96 * float(each["covered"].std()) / studies**0.5, 4),
            "median_answers_saved": float(each["saved"].median()),
        }
        for what, each in results
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pandalm", type=Path, metavar="FOLDER")
    parser.add_argument("--alt-test", type=Path, metavar="FOLDER")
    parser.add_argument("--studies", type=int, default=2000, help="for each case; 0 for none")
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    result: dict[str, Any] = {}
    if options.pandalm:
        result["pandalm"] = pandalm(options.pandalm)
    if options.alt_test:
        result["alt_test"] = alt_test(options.alt_test)
    if options.studies > 1:
        result["simulated"] = {
            name: coverage(*case, options.studies) for name, case in CASES.items()
        }
    lines = (f"{key}: {value}" for key, value in result.items())
    print(json.dumps(result, indent=2) if options.json else "\n".join(lines))


if __name__ == "__main__":
    main()
