"""The names of columns: those that an export writes, and those that import knows."""

import re

from .._space.labels import fold
from ._cells import unguard

KNOB_PREFIX, CONSTRAINT_PREFIX = "params_", "constraint_"
READING_PREFIX, SD_PREFIX = "reading_", "sd_"
ID_NAMES = ("trial", "trial_id", "id")
STATE_NAMES = ("state", "trial_status", "xopt_error", "status")
# An export uses the second name, unless a knob or a reading has taken it.
OWN_NAMES = {
    "cost": ("move_cost", "cost"),
    "pivot_cost": ("trial_pivot_cost", "pivot_cost"),
    "note": ("trial_note", "note", "notes", "comment", "comments", "remark", "remarks"),
    "time": ("trial_time", "time", "timestamp", "datetime", "datetime_complete", "date"),
    "reason": ("trial_reason", "reason", "fail_reason", "status_reason", "xopt_error_str"),
}
OPTUNA_LEVELS = "system_attrs_constraints"  # a sequence, or before a colon and a name, one level
CONSTRAINT = re.compile(rf"(?:constraints?[_ ]|{OPTUNA_LEVELS}:)(.+)", re.I | re.S)
SD_SUFFIXES = ("_sd", "_std", "_stdev")

_BOOKKEEPING = re.compile(
    r"|#|unnamed:\d+|xopt.*|armname|generation(node|method)|params.+|(user|system)attrs.*"
    r"|(trial|run|entry|row|sample|exp|expt|experiment|batch|shot|step|iter|iteration|epoch|)"
    r"(index|idx|id|number|no\.?|nr\.?|#|name)?"
    r"|(fail|status|trial|)reason|(trial)?notes?|comments?|remarks?|operator|user|state|status"
    r"|(unix|utc|local|start|end|elapsed|wall|trial|)(date|time|stamp|/)+(utc|s|ms)?|datetime.*"
    r"|duration|elapsed|day|when|(created|updated|started|finished|measured)(at|on)?|(move|pivot)cost"
)
_LIBRARIES = re.compile(r"xopt.*|armname|generation(node|method)|systemattrs.*|datetime.+|duration")
_SPREAD = re.compile(
    r"(?<![^\W_])(sem?|err(or)?s?|std(err|dev)?|stdev|sd|rsd|sigma|dev(iation)?|var(iance)?"
    r"|unc(ertainty)?|ci\d*)(?![^\W_])|±|\+/?-"
)
_UNITS = re.compile(r"(\s*(\([^()]*\)|\[[^][]*\])|\s+/\s*\S+)\s*$")


def key(name: str) -> str:
    """What remains of a column's name however it was typed."""
    return re.sub(r"[ _]|(?<=\w)-(?=\w)", "", fold(unguard(name)))


def bare_keys(name: str) -> list[str]:
    """Its keys without the units at its end, as in `Temp (°C)` or `Temp / K`."""
    keys: list[str] = []
    name = fold(name[:1000])
    while len(keys) < 3 and (shorter := _UNITS.sub("", name)) not in ("", name):
        keys.append(key(name := shorter))
    return keys


def is_bookkeeping(name: str) -> bool:
    """Whether it numbers, dates or annotates the rows, and so is no measurement."""
    return any(_BOOKKEEPING.fullmatch(each) for each in (key(name), *bare_keys(name)))


def is_of_a_library(name: str) -> bool:
    """Whether Optuna, Ax or Xopt adds it to every table."""
    return bool(_LIBRARIES.fullmatch(key(name)))


def suggests_spread(name: str) -> bool:
    """Whether it may be an error bar, as `sem`, `yieldErr` or `yield ±` may."""
    return bool(_SPREAD.search(fold(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))))


def count_named(cells: list[str], keys: set[str]) -> int:
    found = {each for cell in cells for each in (key(cell), *bare_keys(cell))}
    return len(keys & (found | {name.removeprefix("params") for name in found}))


def is_sd(name: str) -> bool:
    bare = re.split(r"[(\[]", fold(name))[0].strip()
    return bool(re.fullmatch(r"sd([_ ].*)?|.*[_ ](sd|std|stdev)", bare))
