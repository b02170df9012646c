"""The manual's links and commands are real, and its tutorial does what it says."""

import re
import shlex
import shutil
from io import StringIO
from pathlib import Path

import pytest
from django.core.management import call_command, get_commands, load_command_class

ROOT = Path(__file__).parents[1]
DOCS = ROOT / "docs"
PAGES = [*ROOT.glob("*.md"), *DOCS.glob("*.md")]
TUTORIAL = (DOCS / "tutorial.md").read_text("utf-8")
CODE_BLOCK = re.compile(r"^ *```(\w*)\n(.*?)^ *```", re.DOTALL | re.MULTILINE)


def prose(page):
    return CODE_BLOCK.sub("", page.read_text("utf-8"))


def links(page):
    """The file and the anchor of each link or picture that stays in the repository."""
    for target in re.findall(r'(?:\]\(|src=")([^)"\s]+)', prose(page)):
        path, _, anchor = target.partition("#")
        if "://" not in path:
            yield (page.parent / path).resolve() if path else page.resolve(), anchor


def anchors(page):
    """As GitHub makes them."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def on_one_line(text):
    return " ".join(text.split())


def test_every_link_leads_to_a_file_and_a_heading():
    broken = [
        (page.name, path.name, anchor)
        for page in PAGES
        for path, anchor in links(page)
        if not path.exists() or (anchor and anchor not in anchors(path))
    ]
    assert not broken


def test_the_index_lists_every_page_and_every_picture_is_shown():
    listed = {path.name for path, _ in links(DOCS / "README.md")}
    assert {page.name for page in DOCS.glob("*.md")} - listed == {"README.md"}
    shown = {path.name for page in PAGES for path, _ in links(page)}
    assert not {picture.name for picture in (DOCS / "images").iterdir()} - shown


def parser_of(name):
    return load_command_class(get_commands()[name], name).create_parser("", name)


def test_the_list_of_commands_has_every_action_and_only_real_flags():
    [actions] = [each.choices for each in parser_of("study")._actions if each.dest == "action"]
    listed = set()
    for cell in re.findall(r"^\| (`[a-z].*?) \| ", prose(DOCS / "commands.md"), re.MULTILINE):
        for usage in re.findall(r"`([a-z].*?)`", cell):
            name = usage.removeprefix("study ").split()[0]
            parser = actions[name] if cell.startswith("`study ") else parser_of(name)
            assert set(re.findall(r"--[\w-]+", usage)) <= set(parser._option_string_actions), usage
            listed.add(name)
    assert not actions.keys() - listed


def run(name, *arguments):
    if name == "serve":  # It would never end, and the server has tests of its own.
        parser_of(name).parse_args(arguments)
        return ""
    call_command(name, *arguments, stdout=(printed := StringIO()))
    return printed.getvalue()


@pytest.mark.django_db(transaction=True, reset_sequences=True)
def test_the_tutorial_runs_and_gives_what_it_quotes(tmp_path, monkeypatch):
    folder = shutil.copytree(ROOT / "examples" / "tutorial", tmp_path / "tutorial")
    monkeypatch.chdir(folder)
    (_, set_up), *blocks = CODE_BLOCK.findall(TUTORIAL)
    assert "cp -r examples/tutorial" in set_up

    printed = ""
    for language, block in blocks:
        if language == "sh":
            commands = [shlex.split(line) for line in block.splitlines()]
            assert {command[0] for command in commands} == {"studyplatform"}
            printed = on_one_line(" ".join(run(*command[1:]) for command in commands))
        elif language == "text":
            for line in block.splitlines():
                assert on_one_line(line) in printed
        else:
            assert next(folder.glob(f"*.{language}")).read_text("utf-8").startswith(block)

    written = re.findall(r"`((?:report|pack)/\S+)`", TUTORIAL)
    assert written and all((folder / name).is_file() for name in written)
    methods = (folder / "pack" / "pack.md").read_text("utf-8").replace("\\", "")
    quoted = " ".join(re.findall(r"^> (.*)", TUTORIAL, re.MULTILINE))
    assert quoted
    for passage in quoted.split(" … "):
        assert passage in methods
