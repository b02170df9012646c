"""The example notebook, in a real kernel and a new installation."""

import json
import os
import socket
from pathlib import Path

import nbformat
from nbclient import NotebookClient

from tests.support.programs import eventually, free_port

EXAMPLES = Path(__file__).parents[2] / "examples"
# All that can load or download a model. Stand-ins for them also catch a child process.
MODEL_LIBRARIES = ("torch", "transformers", "huggingface_hub")

BEFORE = """
import logging, sys, time
logging.basicConfig(level=logging.INFO, filename="/dev/null")
def own_state():
    return time.strftime("%z"), logging.root.level, [*logging.root.handlers]
state = own_state()
"""
AFTER = """
import asyncio, json, httpx
asyncio.get_running_loop()
link = studyplatform.open_study(study.id).launch()
page = httpx.get(link, timeout=240).text
print(json.dumps({"link": link, "page": page, "same": own_state() == state}))
"""
REFUSED = "studyplatform.open_study(99)"


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def test_the_notebook_goes_from_a_frame_to_a_link_and_a_pdf_without_a_model(installation):
    folder, port = installation.folder, free_port()
    (folder / "home").mkdir()
    (folder / "home" / "address").write_text(f"http://127.0.0.1:{port}")
    (stand_ins := folder / "stand-ins").mkdir()
    for name in MODEL_LIBRARIES:
        (stand_ins / f"{name}.py").write_text("open(__file__ + '.loaded', 'w')\nraise ImportError")
    env = installation.env | {
        "PYTHONPATH": os.pathsep.join([str(stand_ins), str(EXAMPLES.parent)]),
        "IPYTHONDIR": str(folder / "ipython"),
        "TZ": "JST-9",
    }
    del env["DJANGO_SETTINGS_MODULE"]

    notebook = nbformat.read(EXAMPLES / "quickstart.ipynb", 4)
    cells = {cell.id: cell for cell in notebook.cells}
    assert next(cell for cell in notebook.cells if cell.cell_type == "code") is cells["launch"]
    assert len(cells["launch"].source.splitlines()) <= 8
    before, after, refused = map(nbformat.v4.new_code_cell, [BEFORE, AFTER, REFUSED])
    refused.metadata.tags = ["raises-exception"]
    notebook.cells = [before, *notebook.cells, after, refused]
    NotebookClient(notebook, timeout=480, startup_timeout=240).execute(cwd=str(EXAMPLES), env=env)
    if screenshots := os.environ.get("SCREENSHOTS"):
        nbformat.write(notebook, Path(screenshots, "quickstart.ipynb"))

    def shown(name, kind="text/html"):
        return cells[name].outputs[-1].data[kind]

    found = json.loads(after.outputs[-1].text)
    assert shown("launch", "text/plain") == repr(found["link"])
    assert "I agree" in found["page"]
    assert found["same"]
    assert "0 of 120 answers" in shown("status") and found["link"] in shown("status")
    assert "These answers are simulated" in shown("report") and "<img" in shown("report")
    assert (folder / "home/reports/study-2/report.pdf").read_bytes().startswith(b"%PDF")
    (message,) = refused.outputs[-1].traceback
    assert "There is no study 99" in message
    assert not list(stand_ins.glob("*.loaded"))
    assert (folder / "home" / "server.log").read_text() == ""
    eventually(lambda: not is_listening(port))  # The server ends with the kernel.
