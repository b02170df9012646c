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


def test_wide_tables_and_choices_are_read_by_their_flags(capsys, tmp_path):
    (names := tmp_path / "map.csv").write_text("column,item,condition\nt1_a,1,x\nt2_a,2,x\n")
    assert analyze(capsys, "qualtrics_wide.csv", f"--columns {names}")["answers"] == 6
    flags = "--wide {item}_{condition} --baseline a --family ordinal"
    found = analyze(capsys, "qualtrics_wide.csv", flags)
    assert (found["answers"], found["models"]["value"]["scale"]) == (24, "log odds")
    (pairs := tmp_path / "pairs.csv").write_text("worker,item,first,second,choice\nw,i,a,b,b\n")
    ranking = analyze(capsys, pairs, "--pairwise")["ranking"]
    assert [(row["condition"], row["wins"]) for row in ranking] == [("b", 1), ("a", 0)]
