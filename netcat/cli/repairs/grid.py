"""``repair`` on drawings and tile maps."""

import json
import sys
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple, NoReturn

import attrs
from typer import Exit

from netcat.cli.repairs.request import RepairRequest
from netcat.cli.status import ExitStatus
from netcat.cli.terminal import print_diagnostic
from netcat.core.errors import BadInput
from netcat.core.messages import format_value
from netcat.core.network import Network
from netcat.formats.compression import get_content_suffix
from netcat.formats.entries import Entry
from netcat.formats.grid.documents import rewrite_drawings
from netcat.formats.grid.text_patching import patch_drawing_text
from netcat.formats.grid.tile_images import IMAGE_SUFFIX, write_tiles
from netcat.formats.grid.tile_text import patch_tile_text, wrap_entry
from netcat.formats.reading import read_entries
from netcat.grid.repair.result import AnyEdit, Region, Repair, TileEdit, Unrepaired
from netcat.grid.repair.search import repair
from netcat.parsing.messages.grids import DIRECTION_PHRASES
from netcat.patterns.kinds import PatternKind
from netcat.rendering.terminal import format_excerpt

EMPTY_DRAWING_TEXT = "(nothing is left)"  # reads back as a title
type Record = dict[str, Any]


def repair_grid_files(request: RepairRequest) -> Iterator[str]:
    """Yield the parts of the files with their drawings or tile maps repaired, or the JSON records."""
    repairer = _Repairer(request.document.network, request.document.kind, request.budget, request.wrap)
    parts = rewrite_drawings(
        repairer, request.files, request.format, jobs=request.jobs, options=request.read_options
    )
    for text, record in parts:
        if not request.as_json:
            yield text
        if record is not None:
            yield from _report_record(record, request)


def repair_image(request: RepairRequest) -> NoReturn:
    """Write the repair of one image to `request.output`, and exit."""
    files, output = request.files, request.output
    if (
        output is None
        or len(files) > 1
        or any(get_content_suffix(path) != IMAGE_SUFFIX for path in (*files, output))
    ):
        raise BadInput("to repair an image, give one .png file, and another as --output")
    [entry] = read_entries(files, options=request.read_options)
    repairer = _Repairer(request.document.network, request.document.kind, request.budget, request.wrap)
    result, record = repairer.repair_entry(entry)
    write_tiles(result.drawing, output)
    sys.stdout.writelines(_report_record(record, request))
    raise Exit(ExitStatus.FAILURE if record["suspects"] else ExitStatus.SUCCESS)


def _report_record(record: Record, request: RepairRequest) -> Iterator[str]:
    """Count `record`, and yield it as JSON or else print its edits on standard error."""
    request.record_outcome(bool(record["faults"]), is_complete=not record["suspects"])
    if request.as_json:
        yield json.dumps(record, ensure_ascii=False) + "\n"
    else:
        _print_edits(record, request.budget)


def _print_edits(record: Record, budget: int) -> None:
    file = record["file"]
    for fault_number, edits in enumerate(record["faults"], 1):
        for edit in edits:
            if edit["action"] == "replace":
                action = f"replace {format_value(edit['old'])} by {format_value(edit['new'])}"
            else:
                action = f"{edit['action']} the edge {DIRECTION_PHRASES[edit['towards']]}"
            print_diagnostic(f"{file}:{edit['line']}:{edit['column']}: fault {fault_number}: {action}")
    for line in record["moved"]:
        print_diagnostic(f"{file}:{line}: text in the way of a line was moved to the end of its row")
    for suspect in record["suspects"]:
        location = f"{file}:{suspect['line']}:{suspect['column']}"
        region = "lines {} to {}, columns {} to {}".format(*suspect["lines"], *suspect["columns"])
        print_diagnostic(f"{location}: no repair was found within --budget {budget}; suspect {region}")
        print_diagnostic(suspect["excerpt"])


class _Origin(NamedTuple):
    """The line and column in a file of the grid point (0, 0)."""

    line: int
    column: int

    def locate_points(self, points: Collection[tuple[int, int]]) -> list[tuple[int, int]]:
        """Return the line and column of each grid point, in reading order."""
        return sorted((self.line - y, self.column + x) for x, y in points)


@attrs.frozen
class _Repairer:
    """Computes each entry's new text, or None if it is unchanged, and its JSON record."""

    grammar: Network
    kind: PatternKind
    budget: int
    wrap: bool

    def __call__(self, entries: list[Entry]) -> list[tuple[str | None, Record]]:
        return [
            ((record["drawing"] or EMPTY_DRAWING_TEXT) if result.edits else None, record)
            for result, record in map(self.repair_entry, entries)
        ]

    def repair_entry(self, entry: Entry) -> tuple[Repair, Record]:
        if entry.kind is not self.kind or entry.locate is None:
            noun = "drawings" if self.kind is PatternKind.GRID else "tile maps"
            raise BadInput(f"{entry.place()}: only {noun} can be repaired with this grammar")
        suspect_regions: Collection[Region] = ()
        try:
            result = repair(
                (wrap_entry(entry) if self.wrap else entry).pattern, self.grammar, budget=self.budget
            )
        except Unrepaired as error:
            result, suspect_regions = error.partial, error.suspects
        line, column = entry.locate(0)
        x, y = entry.pattern.node_names[0]
        origin = _Origin(line + y, column - x)
        moved_lines: Collection[int] = []
        if self.kind is PatternKind.GRID:
            text, moved_lines = patch_drawing_text(
                entry, [(edit.x, edit.y, edit.label) for edit in result.edits]
            )
        else:
            replacements = [(origin.line - edit.y, origin.column + edit.x, edit.new) for edit in result.edits]
            text = patch_tile_text(entry, replacements) if entry.rows else ""
        record = {
            "file": entry.file,
            "line": entry.line,
            "drawing": text,
            "moved": moved_lines,
            "faults": [[_encode_edit(edit, origin) for edit in edits] for edits in result.faults],
            "suspects": [_encode_suspect(entry, region, origin) for region in suspect_regions],
        }
        return result, record


def _encode_edit(edit: AnyEdit, origin: _Origin) -> Record:
    """Locate `edit` at its left or upper end, or at its other end if that one is outside the page."""
    if isinstance(edit, TileEdit):
        [(line, column)] = origin.locate_points([(edit.x, edit.y)])
        return {"line": line, "column": column, "action": "replace", "old": edit.old, "new": edit.new}
    first_end, second_end = origin.locate_points(edit.ends)
    if min(first_end) >= 1:
        (line, column), direction = first_end, "right" if edit.label == "H" else "down"
    else:
        (line, column), direction = second_end, "left" if edit.label == "H" else "up"
    return {
        "line": line,
        "column": column,
        "action": "insert" if edit.inserted else "delete",
        "towards": direction,
    }


def _encode_suspect(entry: Entry, region: Region, origin: _Origin) -> Record:
    locations = origin.locate_points(region)
    line_range, column_range = ([min(values), max(values)] for values in zip(*locations))
    line, column = locations[len(locations) // 2]
    excerpt = format_excerpt(entry, line, column)
    return {"line": line, "column": column, "lines": line_range, "columns": column_range, "excerpt": excerpt}
