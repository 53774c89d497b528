"""Lending the terminal to a program that prompts on it."""

import os
import signal
import subprocess
from contextlib import suppress

from ._output import note

# Ends with the number of the signal that a key has sent, or with 0 once its input is closed.
WATCHER = (
    "trap 'exit 1' HUP; trap 'exit 2' INT; trap 'exit 3' QUIT; trap '' TERM; echo; read x; exit 0"
)


class Terminal:
    """The program has a process group of its own, so that all that it starts can be ended.

    When it reads the terminal, the system stops that group. It is then given the foreground, as by
    a shell, and so gets Ctrl-C in our place. A small process in the group shows us both events.
    `group` is the one for the program to join, or 0 for a new one if there is no terminal.
    """

    def __enter__(self) -> "Terminal":
        self.group, self._lent, self._wanted = 0, False, False
        self._watcher: subprocess.Popen[bytes] | None = None
        try:
            self._tty = os.open("/dev/tty", os.O_RDWR)
        except OSError:
            return self
        self._watcher = subprocess.Popen(
            ["/bin/sh", "-c", WATCHER],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            process_group=0,
        )
        assert self._watcher.stdout
        self._watcher.stdout.read(1)  # its traps are set
        self.group = self._watcher.pid
        return self

    def __exit__(self, *exception: object) -> None:
        self.release()

    def attend(self) -> None:
        """To be called often while the program runs."""
        if not self._watcher or self._watcher.returncode is not None:
            return
        changed, status = os.waitpid(self.group, os.WNOHANG | os.WUNTRACED)
        if changed and not os.WIFSTOPPED(status):
            self._watcher.returncode = os.waitstatus_to_exitcode(status)
            self._pass_on(self._watcher.returncode)
        elif changed and os.WSTOPSIG(status) == signal.SIGTSTP:
            self._take_back()
            os.killpg(os.getpgrp(), signal.SIGTSTP)  # as Ctrl-Z would have; this returns after fg
            os.killpg(self.group, signal.SIGCONT)
        elif changed:
            self._wanted = True
            if not self._in_foreground(os.getpgrp()):
                note("the program waits for the terminal; bring this run to the foreground")
        if self._wanted and self._in_foreground(os.getpgrp()):
            os.tcsetpgrp(self._tty, self.group)
            self._lent, self._wanted = True, False
            os.killpg(self.group, signal.SIGCONT)

    def finish(self) -> None:
        """Once the program has ended, perhaps because a key interrupted it."""
        if self._lent and self._watcher and self._watcher.returncode is None:
            self._watcher.send_signal(signal.SIGCONT)
            self._watcher.communicate()
            self._pass_on(self._watcher.wait())

    def release(self) -> None:
        if self._watcher:
            self._take_back()
            with self._watcher:
                self._watcher.kill()
            os.close(self._tty)
            self._watcher = None

    def _pass_on(self, code: int) -> None:
        if self._lent and code in (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT):
            signal.raise_signal(code)

    def _in_foreground(self, group: int) -> bool:
        with suppress(OSError):  # the terminal has gone
            return os.tcgetpgrp(self._tty) == group
        return False

    def _take_back(self) -> None:
        if self._lent and self._in_foreground(self.group):
            before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTTOU])
            with suppress(OSError):
                os.tcsetpgrp(self._tty, os.getpgrp())
            signal.pthread_sigmask(signal.SIG_SETMASK, before)
        self._lent = False
