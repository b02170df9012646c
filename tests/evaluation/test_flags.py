import json
from pathlib import Path

import pytest
from django.core.management import CommandError, call_command

CASES = Path(__file__).parents[1] / "cases"


@pytest.mark.parametrize(
    "line",
    [
        "analyze f.csv --condition a --condition=b",
        "power --raters 3 --raters 4",
        "study create --seed 0 --seed 1",
        "doctor --timeout 20 --timeout 1",
    ],
)
def test_a_flag_given_two_values_is_refused(line):
    with pytest.raises(CommandError, match=r"--\w+: was given twice"):
        call_command(*line.split())


def analyze(capsys, case, flags):
    call_command("analyze", CASES / case, "--json", *flags.split())
    return json.loads(capsys.readouterr().out)


@pytest.mark.parametrize("flags", ["--scale 1 5", "--missing -9 --missing 111111"])
def test_a_slip_is_settled_by_a_flag(capsys, flags):
    assert analyze(capsys, "slip.csv", f"--baseline a {flags}")["answers"] == 24
