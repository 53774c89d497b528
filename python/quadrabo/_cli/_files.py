"""The commands that read and write tables and reports."""

from argparse import Namespace
from dataclasses import asdict
from pathlib import Path

from .. import plots, tables
from .._campaign.view import View
from .._util.checks import refuse
from .._util.files import STDOUT, descriptor
from . import _inputs
from ._output import Answer, many


def import_table(arguments: Namespace) -> Answer:
    optimizer = _inputs.load(arguments.campaign)
    view = View(optimizer)
    space = view.space
    imported = tables.import_csv(
        optimizer,
        arguments.file,
        value=arguments.value,
        columns=_inputs.by_key(space, _inputs.pairs("--columns", arguments.columns)),
        constraints=_inputs.pairs("--constraints", arguments.constraints),
        decimal=arguments.decimal,
        encoding=arguments.encoding,
        readings=_inputs.pairs("--readings", arguments.readings),
        header=None if arguments.header is None else arguments.header.split(","),
        sheet=arguments.sheet,
        fill=_inputs.knob_values(space, "--fill", arguments.fill),
        skip_bad=arguments.skip_bad,
        by_id=arguments.by_id,
        amend=arguments.amend,
        words=_words(arguments.words),
        ignore=arguments.ignore,
        skip_hidden=arguments.skip_hidden,
    )
    passed_over = arguments.skip_bad or arguments.skip_hidden
    parts = [
        f"imported {imported.complete} complete and {many(imported.failed, 'failed trial')}"
        + f", with values from column {imported.value_column!r}" * (len(view.goals.sources) == 1),
        imported.discarded and f"discarded {many(imported.discarded, 'trial')}",
        imported.told and f"that ends {many(imported.told, 'pending trial')}",
        imported.amended and f"amended {many(imported.amended, 'trial')}",
        imported.unchanged and f"left {many(imported.unchanged, 'recorded trial')} alone",
        imported.skipped
        and f"skipped {many(imported.skipped, 'row' if passed_over else 'unfinished row')}",
    ]
    amended = [f"amended {each}" for each in imported.differences if arguments.amend]
    return Answer(asdict(imported), ["; ".join(part for part in parts if part), *amended])


def _words(given: list[str]) -> dict[str, float | str]:
    """Split at the last =, since a word may be <=5, or empty."""
    words: dict[str, float | str] = {}
    for each in given:
        word, equals, text = each.rpartition("=")
        if not equals:
            raise refuse("--words", each, "a word and its meaning, joined by =")
        if word in words:
            raise ValueError(f"--words gives {word!r} twice")
        try:
            words[word] = _inputs.number("--words", text)
        except ValueError:
            words[word] = text
    return words


def export_table(arguments: Namespace) -> Answer:
    file = target(arguments.file)
    count = tables.export_csv(_inputs.load(arguments.campaign), file)
    line = f"wrote {many(count, 'trial')} to {file}"
    return Answer({"file": file, "trials": count}, [line], descriptor(file) == STDOUT)


def report(arguments: Namespace) -> Answer:
    optimizer, context, file = _inputs.snapshot(arguments.campaign), None, target(arguments.file)
    if arguments.context:
        latest = View(optimizer).latest_context()
        context = _inputs.context(View(optimizer).space, arguments.context, latest)
    title = arguments.title or Path(arguments.campaign).name
    weights = _inputs.weights(View(optimizer), arguments.weights)
    time = _inputs.moment(arguments.time)
    plots.report(optimizer, file, title=title, context=context, weights=weights, time=time)
    return Answer({"file": file}, [f"wrote {file}"], descriptor(file) == STDOUT)


def target(file: str) -> str:
    """A shell's completion makes it easy to name the description by mistake."""
    if Path(file).suffix.lower() == ".toml" and Path(file).exists():
        raise ValueError(f"{file} is a description and is not overwritten; give another name")
    return file
