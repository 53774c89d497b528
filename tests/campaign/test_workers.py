"""`minimize` on executors, under Ctrl-C, and resumed from a file."""

import itertools
import multiprocessing
import os
import signal
import threading
from concurrent.futures import (
    CancelledError,
    Executor,
    Future,
    ProcessPoolExecutor,
    ThreadPoolExecutor,
)
from concurrent.futures.process import BrokenProcessPool

import pytest
from support.campaigns import BOX, bowl, output, python

import quadrabo as qb


def states(result):
    return [trial.state for trial in result.trials]


def matched(result):
    return all(t.value == bowl(t.x) for t in result.trials if t.state == "complete")


@pytest.mark.parametrize("own", [False, True])
def test_keeps_that_many_in_flight(own):
    together, running, most = threading.Barrier(3, timeout=60), set(), []

    def f(x):
        running.add(threading.get_ident())
        together.wait()
        most.append(len(running))
        running.remove(threading.get_ident())
        return bowl(x)

    with ThreadPoolExecutor(8) as pool:
        result = qb.minimize(f, BOX, 36, executor=pool if own else None, workers=3, seed=0)
    assert max(most) == 3 and states(result) == ["complete"] * 36
    assert matched(result) and result.value < 0.1


def test_a_slow_evaluation_holds_up_no_other():
    calls, last = itertools.count(), threading.Event()

    def f(x):
        call = next(calls)
        if call == 9:
            last.set()
        return 1.0 if call or last.wait(60) else None

    assert states(qb.maximize(f, BOX, 10, workers=2)) == ["complete"] * 10


BAD = [-0.5, 5, 0]  # as x0, it makes sure that a run meets a setting that fails


def fussy(x):
    if x[0] < 0:
        raise ArithmeticError
    return bowl(x)


def fatal(x):
    return os._exit(1) if x[0] < 0 else bowl(x)


def test_processes_and_one_that_dies(tmp_path):
    options = {"workers": 2, "x0": BAD}
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
        result = qb.minimize(fussy, BOX, 20, executor=pool, catch=ArithmeticError, **options)
        assert states(result) == ["failed" if t.x[0] < 0 else "complete" for t in result.trials]
        assert matched(result) and "failed" in states(result)
        with pytest.raises(BrokenProcessPool) as caught:
            qb.minimize(fatal, BOX, 20, executor=pool, storage=tmp_path / "run.db", **options)
    assert "pending" in states(caught.value.result) and matched(caught.value.result)
    resumed = qb.minimize(bowl, BOX, 20, storage=tmp_path / "run.db")
    assert states(resumed) == ["complete"] * 20 and matched(resumed)


DASK = """
import distributed, dask
def f(x, marker=sys.argv[1]):
    if x[0] < 0 and not os.path.exists(marker):
        open(marker, "w").close()
        os._exit(1)
    return float(x @ x)
dask.config.set({"distributed.scheduler.allowed-failures": 0})
dask.config.set({"distributed.worker.multiprocessing-method": "forkserver"})  # imports only once
with distributed.LocalCluster(
    n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None,
    scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    local_directory=os.path.dirname(sys.argv[1]), silence_logs=100,
) as cluster, distributed.Client(cluster) as client:
    executor, killed = client.get_executor(pure=False), distributed.KilledWorker
    result = qb.minimize(f, BOX, 20, executor=executor, workers=2, x0=[-0.5, 5, 0], catch=killed)
assert all(t.value == t.x @ t.x for t in result.trials if t.state != "failed")
print(len(result.trials), sum(t.state == "failed" for t in result.trials))
"""


def test_a_dask_cluster_with_a_worker_that_dies(tmp_path):
    count, failed = map(int, output(python(DASK, tmp_path / "died")).split())
    assert count == 20 and 1 <= failed <= 2  # the other trial may have been queued on that worker


def test_after_an_error_the_evaluations_that_have_begun_are_kept():
    calls, together, failed = itertools.count(), threading.Barrier(3, timeout=60), threading.Event()

    def f(x):
        call = next(calls)
        together.wait()
        if call == 0:
            raise KeyError
        failed.wait(0.1)
        return bowl(x)

    with pytest.raises(KeyError) as caught:
        qb.minimize(f, BOX, 3, workers=3)
    assert sorted(states(caught.value.result)) == ["complete", "complete", "pending"]


DASK_ERROR = """
import distributed, time
def f(x, folder=sys.argv[1]):
    open(os.path.join(folder, f"began {x[0]}"), "w").close()
    while sum(name.startswith("began") for name in os.listdir(folder)) < 4:
        time.sleep(0.01)
    if f"began {x[0]}" == min(name for name in os.listdir(folder) if name.startswith("began")):
        raise KeyError
    time.sleep(1)
    return 1.0
with distributed.LocalCluster(
    n_workers=1, threads_per_worker=4, processes=False, protocol="tcp://", host="127.0.0.1",
    dashboard_address=None,
    scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    local_directory=sys.argv[1], silence_logs=100,
) as cluster, distributed.Client(cluster) as client:
    try:
        qb.minimize(f, BOX, 20, executor=client.get_executor(pure=False), workers=4, seed=0)
    except KeyError as error:
        print(*sorted(trial.state for trial in error.result.trials))
"""


def test_after_an_error_dask_s_running_evaluations_are_kept(tmp_path):
    assert output(python(DASK_ERROR, tmp_path)).split() == ["complete"] * 3 + ["pending"]


def test_after_an_error_what_has_not_begun_is_cancelled():
    class OneFree(ThreadPoolExecutor):
        def submit(self, function, /, *arguments):
            futures.append(Future())
            if len(futures) == 3:
                futures[0].set_exception(KeyError())
            return futures[-1]

    futures = []
    with pytest.raises(KeyError):
        qb.minimize(bowl, BOX, 5, executor=OneFree(), workers=3)
    assert [future.cancelled() for future in futures] == [False, True, True]


def unsendable(x):
    return lambda: x


@pytest.mark.parametrize(
    ("f", "message"),
    [(lambda x: 1, "pickle"), (unsendable, "local object"), (fatal, "terminated abruptly")],
)
def test_an_error_of_the_executor_itself_is_no_failed_trial(f, message):
    with (
        ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool,
        pytest.raises(Exception, match=message) as caught,
    ):
        qb.minimize(f, BOX, 20, executor=pool, workers=2, catch=Exception, x0=BAD)
    assert "failed" not in states(caught.value.result)


def test_a_future_that_others_cancel_does_not_hang_the_run():
    class Cancelling(Executor):
        def submit(self, function, /, *arguments):
            future = Future()
            threading.Timer(0.01, future.cancel).start()
            return future

    with pytest.raises(CancelledError):
        qb.minimize(bowl, BOX, 5, executor=Cancelling(), workers=2, catch=Exception)


@pytest.mark.parametrize("workers", [1, 2])
def test_ctrl_c_keeps_the_trials_so_far(tmp_path, workers):
    calls, release, path = itertools.count(), threading.Event(), tmp_path / "run.db"

    def f(x):
        call = next(calls)
        if call == 5 + workers:
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        if call >= 6:
            release.wait(60)
        return bowl(x)

    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt) as caught:
            qb.minimize(f, BOX, 20, workers=workers, storage=path)
    finally:
        release.set()
        signal.signal(signal.SIGINT, previous)
    assert sorted(states(caught.value.result)) == ["complete"] * 6 + ["pending"] * workers
    assert caught.value.result.trials == qb.Optimizer.load(path).trials


def test_a_resumed_run_equals_one_that_never_stopped(tmp_path, capsys):
    calls, options = itertools.count(), {"storage": tmp_path / "run.db", "seed": 0}
    with pytest.raises(ZeroDivisionError):
        qb.minimize(lambda x: bowl(x) + 0 / (12 - next(calls)), BOX, 20, **options)
    resumed = qb.minimize(lambda x: bowl(x) + 0 * next(calls), BOX, 20, progress=True, **options)
    assert resumed.trials == qb.minimize(bowl, BOX, 20, seed=0).trials and next(calls) == 21
    assert "20/20" in capsys.readouterr().err
    assert qb.minimize(pytest.fail, BOX, 15, **options).trials == resumed.trials
    qb.Optimizer.load(options["storage"]).observe([0, 0, 0], 9)  # which spends no budget
    assert len(qb.minimize(bowl, BOX, 22, **options).trials) == 23


def test_two_runs_may_share_a_file(tmp_path):
    path = tmp_path / "run.db"

    def f(x):  # a second run starts meanwhile, and takes this trial for one that was left
        qb.minimize(bowl, BOX, 5, storage=path)
        return bowl(x)

    assert states(qb.minimize(f, BOX, 5, storage=path)) == ["complete"] * 5


@pytest.mark.parametrize("options", [{"workers": 0}, {"executor": 4}, {"catch": "KeyError"}])
def test_refuses_bad_options(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        qb.minimize(bowl, BOX, 5, **options)
