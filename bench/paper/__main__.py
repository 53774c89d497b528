"""Mutný and Krause's experiments. Writes the tables and the figures of docs/paper.md."""

from bench.common import records
from bench.paper import errors, regret, sizes

if __name__ == "__main__":
    arguments = records.parse_arguments(__doc__, ["all"])
    errors.report(records.collect("paper_errors", errors.JOBS, errors.run, arguments))
    sizes.report(records.collect("paper_sizes", sizes.JOBS, sizes.run, arguments))
    regret.report(
        records.collect("paper_regret", regret.JOBS, regret.run, arguments),
        records.collect("paper_time", regret.TIME_JOBS, regret.run_timed, arguments),
    )
