"""The columns of an event log: their usual names, and the options that select others."""

import re
from typing import Literal

from netcat.core.errors import BadInput
from netcat.core.messages import format_value
from netcat.formats.options import ReadOptions
from netcat.formats.tables.schema import normalise_names

type Role = Literal["case", "activity", "time"]
type Selection = dict[Role, str | int | None]

ACTIVITY_SEPARATOR = "+"  # joins the names of several columns in an option, and their values in an activity
_IDENTIFIER = "(?:id|identifier|key|no|nr|num|number)"
_TIME = "(?:timestamp|datetime|time|date|at|ts)(?:utc|local|[mun]?s)?"

# For each role, the patterns of normalised names, in order of precedence.
_USUAL_NAMES: frozendict[str, tuple[str, ...]] = frozendict(
    case=(
        "caseconceptname",
        f"case{_IDENTIFIER}",
        "case|casename",
        f"(?:trace|(?:process)?instance){_IDENTIFIER}?",
        "(?:application|block|claim|correlation|incident|job|order|patient|process|request|run|session"
        f"|ticket|transaction|workflow){_IDENTIFIER}?",
    ),
    activity=(
        "(?:event)?conceptname",
        "activity(?:name|label|en)?",
        "event(?:name|type|label)",
        "(?:event|task|action|operation)(?:name|type)?",
        "activity(?:id|code|type)|eventcode|step(?:name)?",
    ),
    time=(
        "(?:event)?timetimestamp",
        "(?:event|activity)?(?:timestamp|datetime)(?:utc|local|[mun]?s)?",
        "(?:event|activity|unix|epoch)?time(?:utc|local|[mun]?s)?",
        f"(?:complete|completed|completion|end|ended|finish|finished)(?:{_TIME}(?<!date))?",
        f"(?:start|started|begin)(?:{_TIME}(?<!date))?",
        "(?:event|activity)?date|ts|epoch",
        "(?:complete|completion|end)date",
        "startdate",
        "(?:event)?(?:seq|sequence|position)(?:no|nr|number)?",
    ),
)


def get_selection(options: ReadOptions) -> Selection:
    """Return the name or number that `options` give for each role, or None where they give none."""
    if len(options.columns) not in (0, 2, 3):
        columns = format_value(options.columns)
        raise BadInput(f"--columns must be a case, an activity and at most a time, got {columns}")
    selection: Selection = {
        "case": options.case_column,
        "activity": options.activity_column,
        "time": options.time_column,
    }
    for role, column in zip(list(selection), options.columns):
        if selection[role] is not None:
            raise BadInput(f"--columns and --{role}-column are mutually exclusive")
        selection[role] = column
    return selection


def match_columns(role: Role, selected: str | int | None, names: list[str]) -> list[int]:
    """Return the indices in the normalised header `names` for `role`, or none if they are absent.

    If `selected` is None, these are the candidates with the best usual name. Otherwise they are the
    selected column, or the columns whose names `selected` joins with ``+``.
    """
    if isinstance(selected, int):
        return [selected - 1]
    if selected is None:
        for pattern in _USUAL_NAMES[role]:
            if indices := [index for index, name in enumerate(names) if re.fullmatch(pattern, name)]:
                return indices
        return []
    for parts in [selected], selected.split(ACTIVITY_SEPARATOR):
        part_names = normalise_names(parts)
        if selected and set(part_names) <= set(names):
            return list(map(names.index, part_names))
    return []


def find_required_columns(selection: Selection, names: list[str]) -> list[int] | None:
    """Return the case and activity columns if the normalised `names` are the header of an event log."""
    case_columns = match_columns("case", selection["case"], names)
    activity_columns = match_columns("activity", selection["activity"], names)
    columns = case_columns[:1] + activity_columns[:1]
    return columns if len(set(columns)) == 2 and max(columns) < len(names) else None
