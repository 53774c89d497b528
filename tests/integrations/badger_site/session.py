"""Runs a routine as Badger's window does: through a file, in a worker that starts afresh."""

import json
import multiprocessing
import sys
import time

import quadrabo.integrations.xopt  # noqa: F401


def main(config, evaluations):
    from badger.settings import init_settings

    init_settings(config)  # Badger's other modules read it when they are imported

    import pandas as pd
    from badger.archive import get_runs, save_tmp_run
    from badger.factory import get_generator, list_generators
    from badger.routine import Routine
    from gest_api.vocs import VOCS

    vocs = VOCS(
        variables={name: [-2, 2] for name in ("q1", "q2", "q3")},
        objectives={"size": "MINIMIZE"},
        constraints={"loss": ["LESS_THAN", 1]},
    )
    form = get_generator("quadrabo") | {
        "safe": True,
        "max_step": "0.4",
        "seed": "0",
        "threads": "1",
    }
    routine = Routine(
        name="focus",
        creation_ts="2030-01-01-120000",
        generator={"name": "quadrabo"} | form,
        vocs=vocs,
        environment={"name": "beamline"},
        initial_points=pd.DataFrame([{"q1": -1.0, "q2": 0.0, "q3": 0.5}]),
    )
    context = multiprocessing.get_context("spawn")
    orders, pipe = context.Queue(), context.Pipe()
    stop, running, ready = (context.Event() for _ in range(3))
    orders.put(
        {
            "routine_filename": save_tmp_run(routine),
            "variable_ranges": vocs.variables,
            "initial_points": routine.initial_points,
            "termination_condition": {"tc_idx": 0, "max_eval": evaluations},
            "start_time": time.time(),
            "run_data": False,
            "verbose": 0,
        }
        | dict.fromkeys(("init_points", "evaluate", "archive"), True)
    )
    running.set()
    ready.set()
    arguments = orders, pipe, stop, running, ready, config
    worker = context.Process(target=work, args=arguments, daemon=True)
    worker.start()
    pipe[0].close()
    for _ in range(evaluations):
        data, generator = pipe[1].recv()
    worker.join()
    archived = Routine.from_file(*get_runs())
    outcome = {
        "listed": list_generators(),
        "data": data.to_dict("list"),
        "recommended": generator.optimizer.recommend().x,
        "archived": [trial.value for trial in archived.generator.optimizer.trials],
    }
    print(json.dumps(outcome))


def work(*arguments):
    from badger.settings import init_settings

    init_settings(arguments[-1])
    from badger.core_subprocess import run_routine_subprocess

    run_routine_subprocess(*arguments)


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
