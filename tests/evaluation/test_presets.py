import ast
import re
from pathlib import Path

from evaluation.design.presets import TASKS

ROOT = Path(__file__).parents[2]
# These also name kinds of outcome or a form field, so only a comparison with a task counts.
OTHER_MEANINGS = {"rating", "preference", "ranking", "decision"}


def test_no_module_outside_the_presets_names_a_task():
    files = [
        path
        for package in ("studyplatform", "evaluation", "analysis", "hits")
        for path in (ROOT / package).rglob("*")
        if path.suffix in (".py", ".html", ".js") and "presets" not in str(path.relative_to(ROOT))
    ]
    compared = re.compile(rf"task\W{{0,3}}\s*(==|!=|=|:| in )\W*({'|'.join(TASKS)})\b")
    found = [
        (path.name, match[0]) for path in files if (match := compared.search(path.read_text()))
    ]
    found += [
        (path.name, node.value)
        for path in files
        if path.suffix == ".py"
        for node in ast.walk(ast.parse(path.read_text()))
        if isinstance(node, ast.Constant) and node.value in TASKS.keys() - OTHER_MEANINGS
    ]
    assert len(files) > 200 and found == []
