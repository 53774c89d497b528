"""Calling the user's program for one trial."""

import errno
import os
import select
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack, suppress

from .._record.trial import Trial
from .._space.labels import knob_names, value_texts
from .._space.space import Space
from ._command_line import check_program, filled
from ._output import note, to_json, trial_data
from ._replies import Failure
from ._terminal import Terminal

GRACE = 2.0  # seconds from SIGTERM to SIGKILL
TAIL = 2**20  # bytes of output that are searched for the last line
POLL_INTERVAL = 0.02  # seconds between looks at a program that prints nothing


class Program:
    def __init__(self, words: list[str], space: Space, timeout: float | None) -> None:
        self.words = words[1:] if words[:1] == ["--"] else words
        self._timeout = timeout
        if not self.words:
            raise ValueError("the program is missing, as in: quadrabo run -- ./measure {gain}")
        check_program(self.words[0])
        filled(self.words, dict.fromkeys(knob_names(space), ""))

    def measure(
        self,
        space: Space,
        trial: Trial,
        repeat: int,
        deferred: Callable[[], AbstractContextManager[None]],
    ) -> str:
        """The last line that the program printed.

        `deferred` holds back signals while it starts, when they would leave it running unseen.
        """
        with ExitStack() as stack:
            given = stack.enter_context(tempfile.TemporaryFile())
            given.write(to_json(trial_data(space, trial)).encode() + b"\n")
            given.seek(0)
            numbers = {"QUADRABO_TRIAL": str(trial.id), "QUADRABO_REPEAT": str(repeat)}
            process = None
            try:
                with deferred():
                    terminal = stack.enter_context(Terminal())
                    # A pipe, since a program that opens /dev/stdout would overwrite a file's start.
                    process = subprocess.Popen(
                        filled(self.words, value_texts(space, trial.x)),
                        stdin=given,
                        stdout=subprocess.PIPE,
                        env=os.environ | numbers,
                        process_group=terminal.group,
                    )
                    assert process.stdout
                    output = _Output(stack.enter_context(process.stdout).fileno())
                self._wait(process, output, terminal)
                terminal.finish()
            except BaseException as error:
                if process:
                    terminal.release()
                    _end(process, {terminal.group, process.pid} - {0}, output)
                elif isinstance(error, OSError) and error.errno == errno.ENOEXEC:
                    raise OSError(
                        f"{self.words[0]} is no program for this system; a script needs a first "
                        "line such as #!/bin/sh"
                    ) from None
                raise
            output.finish()
        if code := process.returncode:
            raise Failure(f"exit code {code}" if code > 0 else f"ended by signal {-code}")
        return output.last_line()

    def _wait(
        self, process: subprocess.Popen[bytes], output: "_Output", terminal: Terminal
    ) -> None:
        start = time.monotonic()
        while process.poll() is None:
            if self._timeout is not None and time.monotonic() - start > self._timeout:
                raise Failure(f"it took more than {self._timeout:g} s")
            terminal.attend()
            if output.ended:
                with suppress(subprocess.TimeoutExpired):
                    process.wait(POLL_INTERVAL)
            else:
                output.read(POLL_INTERVAL)


class _Output:
    """The end of what comes through a pipe."""

    def __init__(self, pipe: int) -> None:
        self._pipe, self._tail, self.ended = pipe, bytearray(), False

    def read(self, seconds: float) -> int:
        if not select.select([self._pipe], [], [], seconds)[0]:
            return 0
        self._tail += (more := os.read(self._pipe, TAIL))
        del self._tail[:-TAIL]
        self.ended = not more
        return len(more)

    def finish(self) -> None:
        """Once the program has ended. What it left running may print on, even after this run."""
        left = TAIL  # no pipe holds more
        while left > 0 and (count := self.read(0)):
            left -= count
        if not self.ended:
            drain = "exec 3<&0; cat <&3 >/dev/null 2>&1 &"
            subprocess.run(["/bin/sh", "-c", drain], stdin=self._pipe, start_new_session=True)

    def last_line(self) -> str:
        lines = self._tail.decode(errors="replace").replace("\ufeff", "").strip().splitlines()
        if not lines:
            raise Failure("it printed nothing")
        return lines[-1].strip()


def _end(process: subprocess.Popen[bytes], groups: set[int], output: _Output) -> None:
    """Asks the program and all that it started to stop, and then makes them.

    `groups` are the one that it joined, and the one that it may have made since.
    """

    def send(number: int) -> None:
        for group in list(groups):
            try:
                os.killpg(group, number)
            except (ProcessLookupError, PermissionError):
                groups.remove(group)

    deadline = time.monotonic() + GRACE
    try:
        send(signal.SIGTERM)
        send(signal.SIGCONT)  # it may be waiting for the terminal
        while groups and time.monotonic() < deadline:
            if not output.read(0):
                time.sleep(POLL_INTERVAL)
            process.poll()
            send(0)
    finally:
        send(signal.SIGKILL)
        try:
            process.kill()
        except PermissionError:  # it has become another user's, as under sudo
            note(f"the program, process {process.pid}, may not be signalled, and is still running")
            threading.Thread(target=process.wait, daemon=True).start()
        else:
            process.wait()
