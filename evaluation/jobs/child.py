"""The parent's end of the child process that does all torch work."""

import json
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from importlib.util import find_spec
from queue import Empty, Queue
from threading import Lock, Thread
from typing import IO, Any, Self, cast

from evaluation.errors import Refused
from modeling.progress import Progress


class TorchProcess:
    """Calls functions of `torch_work`, over pipes that carry one JSON value a line."""

    def __enter__(self) -> Self:
        if not find_spec("torch"):
            raise Refused(
                "Training and explaining models need PyTorch, which is not installed and has no "
                "build for Intel Macs. Do this step on another machine, or import your own stimuli."
            )
        # -P keeps the current folder off the path: our package names are common ones.
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "evaluation.jobs.torch_work"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            encoding="utf-8",
        )
        self._requests = cast(IO[str], self._process.stdin)
        self._replies: Queue[dict[str, Any] | None] = Queue()
        self._one_call = Lock()
        Thread(target=self._read_replies, daemon=True).start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._process.kill()
        self._process.wait()
        with suppress(BrokenPipeError):
            self._requests.close()

    def call(
        self,
        function: str,
        *,
        progress: Progress | None = None,
        on_part: Callable[..., None] | None = None,
        **arguments: Any,
    ) -> Any:
        """`progress` is also called while the child is silent, and may raise to stop it.

        `on_part` is called with each tuple that a generator function yields.
        """
        with self._one_call:
            with suppress(BrokenPipeError):  # A dead child is reported below.
                print(json.dumps([function, arguments]), file=self._requests, flush=True)
            latest = (0.0, "Starting")
            while True:
                try:
                    reply = self._replies.get(timeout=0.25)
                except Empty:
                    reply = {}
                if reply is None:
                    raise Refused(
                        f"The model's process stopped early (exit status {self._process.wait()}). "
                        "Check the log, and that the machine has enough memory."
                    )
                if "refusal" in reply:
                    raise Refused(reply["refusal"])
                if "result" in reply:
                    return reply["result"]
                if "part" in reply and on_part:
                    on_part(*reply["part"])
                latest = reply.get("progress", latest)
                if progress:
                    progress(*latest)

    def _read_replies(self) -> None:
        with cast(IO[str], self._process.stdout) as replies:
            for line in replies:
                if line.endswith("\n"):  # A killed child may leave half a line.
                    self._replies.put(json.loads(line))
        self._replies.put(None)
