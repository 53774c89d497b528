"""A child that is forked while another thread is inside a call works or raises, and never hangs."""

import pytest
from support.campaigns import output, python

FORK = """
import signal, threading, time, warnings
from quadrabo._util import locks
warnings.filterwarnings("ignore", ".*multi-threaded", DeprecationWarning)
call_lasts, storage = float(sys.argv[1]), sys.argv[2] or None
locks.PATIENCE = 0.05 if call_lasts > 1 else 60
inside, forked = threading.Event(), threading.Event()
def cost(new, old):
    if threading.current_thread().name == "asking" and not inside.is_set():
        inside.set()
        forked.wait(call_lasts)
    return 0.0
optimizer = run(qb.Optimizer(BOX, move_cost=cost, storage=storage), bowl, 2)
bystander = qb.Optimizer(BOX)
(thread := threading.Thread(target=optimizer.ask, name="asking")).start()
inside.wait()
if (child := os.fork()) == 0:
    signal.alarm(60)
    reopened = lambda: qb.Optimizer(BOX, move_cost=cost, storage=storage).ask()
    for call in (optimizer.ask, bystander.ask, reopened):
        try:
            print(call().id, flush=True)
        except RuntimeError as error:
            print("forked" in str(error) and "refused", flush=True)
    os._exit(0)
forked.set()
thread.join()
assert os.waitpid(child, 0)[1] == 0
print(optimizer.ask().id)
"""


@pytest.mark.parametrize(
    ("seconds", "stored", "expected"),
    [
        (0.1, False, "3 0 0 3"),
        (0.1, True, "3 0 4 5"),
        (60, False, "refused 0 0 3"),
        (60, True, "refused 0 refused 3"),
    ],
)
def test_a_fork_waits_for_a_short_call_and_not_for_a_long_one(tmp_path, seconds, stored, expected):
    process = python(FORK, seconds, tmp_path / "run.db" if stored else "")
    assert output(process).split() == expected.split()
