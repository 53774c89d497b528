"""What Windows lacks or forbids, imitated here. docs/platforms.md lists the real builds."""

import os
import subprocess
import sys
from pathlib import Path, PureWindowsPath

import pytest

import quadrabo as qb
from quadrabo import tables
from quadrabo._storage.database import _uri

LIKE_WINDOWS = """
import os, runpy, signal, sys, warnings
import numpy, shutil, subprocess  # on import, they go by the name of the system

sys.modules.update(dict.fromkeys("fcntl grp pty pwd resource syslog termios tty".split()))
for name in '''
    chown fchmod fchown fdatasync fork forkpty getegid geteuid getgid getpgid getpgrp getuid killpg
    lockf mkfifo nice posix_spawn pread pwrite register_at_fork sched_getaffinity setpgid setsid
    statvfs sync sysconf tcgetpgrp tcsetpgrp uname wait wait4 O_CLOEXEC O_DIRECTORY O_NOFOLLOW
    O_NONBLOCK O_SYNC WIFSTOPPED WNOHANG WSTOPSIG WUNTRACED
'''.split():
    vars(os).pop(name, None)
kept = "SIGABRT SIGFPE SIGILL SIGINT SIGSEGV SIGTERM SIG_DFL SIG_IGN".split()
for name in dir(signal):
    if name.startswith(("SIG", "alarm", "pthread_", "setitimer")) and name not in kept:
        delattr(signal, name)


def identity(path, folder=-1):
    try:
        found = os.stat(path, dir_fd=None if folder == -1 else folder)
    except OSError:
        return None
    return found.st_dev, found.st_ino


def refuse_open_files(event, arguments):
    if event in ("os.remove", "os.rename"):
        count = len(arguments) // 2
        touched = set(map(identity, arguments[:count], arguments[count:])) - {None}
        if touched & {identity(int(number)) for number in os.listdir("/dev/fd")}:
            raise PermissionError(13, "the file is open", arguments[0])


sys.addaudithook(refuse_open_files)
warnings.filterwarnings("error", category=EncodingWarning, module="quadrabo")
runpy.run_path(sys.argv[1], run_name="__main__")
"""


@pytest.mark.skipif(os.name != "posix", reason="anywhere.py runs there as it is")
def test_a_campaign_needs_nothing_that_windows_lacks():
    script = Path(__file__).with_name("anywhere.py")
    command = [sys.executable, "-X", "warn_default_encoding", "-c", LIKE_WINDOWS, script]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert done.stdout.startswith("passed")


@pytest.mark.parametrize(
    ("path", "uri"),
    [
        (r"C:\my runs\a.db", "file:///C:/my%20runs/a.db"),
        (r"\\server\share\a.db", "file:////server/share/a.db"),
    ],
)
@pytest.mark.filterwarnings("ignore:pathlib.PurePath.as_uri:DeprecationWarning")
def test_sqlite_is_given_no_host(path, uri):
    assert _uri(PureWindowsPath(path)) == uri


def test_a_table_that_is_open_elsewhere_is_named_and_kept(tmp_path, monkeypatch):
    def refuse(draft, target):
        raise PermissionError(13, "Access is denied", str(draft))

    (table := tmp_path / "trials.csv").write_text("old")
    monkeypatch.setattr(Path, "replace", refuse)
    with pytest.raises(PermissionError, match="close it there") as caught:
        tables.export_csv(qb.Optimizer({"a": (0, 1)}), table)
    assert caught.value.filename == str(table)
    assert list(tmp_path.iterdir()) == [table] and table.read_text() == "old"
