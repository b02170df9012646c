import subprocess

# The page of ACL's style. Computer Modern is wider than its Times, so this is the harder test.
PREAMBLE = r"""
\documentclass[11pt,twocolumn]{article}
\usepackage[a4paper,margin=2.5cm]{geometry}
\usepackage{booktabs}
\setlength{\columnsep}{0.6cm}
\sloppy
"""


def compiled_in_two_columns(latex, folder, preamble=""):
    """The PDF's text. Fails if anything sticks out of its column or page."""
    # A box of a given width would hide what sticks out of it.
    body = latex.replace(r"\makebox[\linewidth]", r"\mbox")
    source = rf"{PREAMBLE}{preamble}\begin{{document}}{body}\end{{document}}"
    (folder / "paper.tex").write_text(source, encoding="utf-8")
    command = ["pdflatex", "-halt-on-error", "-no-shell-escape", "paper.tex"]
    done = subprocess.run(command, cwd=folder, capture_output=True, stdin=subprocess.DEVNULL)
    log = done.stdout.decode(errors="replace")
    assert done.returncode == 0, log[-800:]
    assert not [line for line in log.splitlines() if "Overfull" in line or "too large" in line]
    return subprocess.check_output(["pdftotext", "paper.pdf", "-"], cwd=folder).decode()
