"""A lock that a fork cannot leave held by a thread that the child does not have."""

import os
import threading
import time
import weakref

PATIENCE = 2.0  # seconds for which a fork waits for other threads' calls to end


class Lock:
    """Re-entrant. What it guards is unusable in a child that was forked in mid-call."""

    def __init__(self) -> None:
        self._lock, self._torn = threading.RLock(), False
        _locks.add(weakref.ref(self, _locks.discard))

    def __enter__(self) -> None:
        if self._torn:
            raise RuntimeError(
                "this process was forked while another thread was in a call on this object, which "
                "may be half changed; fork between calls, or make the object anew"
            )
        self._lock.acquire()

    def __exit__(self, *exception: object) -> None:
        self._lock.release()


_locks: set[weakref.ref[Lock]] = set()
_forking = threading.local()


def _living() -> list[Lock]:
    return [lock for reference in _locks.copy() if (lock := reference())]


def _before_fork() -> None:
    deadline = time.monotonic() + PATIENCE
    _forking.held = {
        each
        for each in _living()
        if each._lock.acquire(timeout=max(deadline - time.monotonic(), 0))
    }


def _after_fork() -> None:
    while _forking.held:
        _forking.held.pop()._lock.release()


def _in_child() -> None:
    for lock in _living():
        lock._torn |= lock not in _forking.held
    _after_fork()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_before_fork, after_in_parent=_after_fork, after_in_child=_in_child)
