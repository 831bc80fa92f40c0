import csv
import gzip
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from netcat import BadInput, PatternKind, ReadOptions, TooLarge, read_entries, read_patterns, string_symbols
from netcat.formats.options import ReadLimits
from tests.formats.helpers import allow_shared_fixtures, join_fragments

ROWS = "7,pay,2024-03-02 10:00\n8,open,2024-03-01 09:00\n7,open,2024-03-01 11:00\n"
EXPECTED = {"7": ["open", "pay"], "8": ["open"]}


@pytest.mark.parametrize(
    "header",
    [
        "case,activity,timestamp",
        "Case ID,Activity,Complete Timestamp",
        "case:concept:name,concept:name,time:timestamp",
        "_CASE_KEY,ACTIVITY_EN,EVENTTIME",
        "session_id,action,created_at",
        "trace_id,event_type,Zeitpunkt",
        '"Order No","Task","Time (UTC)"',
    ],
)
def test_usual_column_names_are_recognised(read_cases, header):
    assert read_cases(f"{header}\n{ROWS}") == EXPECTED


@pytest.mark.parametrize("delimiter", ",;\t|")
@pytest.mark.parametrize("preamble", ["", "\ufeff", "Export of orders\n\n", "# exported today\n"])
def test_delimiter_and_title_do_not_change_the_cases(read_cases, delimiter, preamble):
    assert read_cases(preamble + f"case,activity,time\n{ROWS}".replace(",", delimiter)) == EXPECTED


def test_entries_have_case_ids_and_event_lines(tmp_path):
    path = tmp_path / "log.csv.gz"
    path.write_bytes(gzip.compress(f"case,activity,time\n{ROWS}".encode()))
    entry, _ = read_entries(path)
    assert (entry.case, entry.line, entry.kind) == ("7", 2, PatternKind.STRING)
    assert [entry.locate(node)[0] for node in range(3)] == [4, 2, 2]
    assert entry.format_subject(0) == f"{path}:4:1: case '7'"


@pytest.mark.parametrize(
    ("header", "options"),
    [
        ("Auftrag,Schritt,Zeit\n", {"columns": "Auftrag,Schritt,Zeit"}),
        ("Auftrag,Schritt,Zeit\n", {"case_column": "auftrag", "activity_column": 2}),
        ("Auftrag,activity,Zeit\n", {"case_column": "Auftrag"}),
        ("case,activity,time\n", {"columns": "1,2,3"}),
        ("", {"columns": "1,2"}),
    ],
)
def test_options_select_columns(read_cases, header, options):
    assert read_cases(header + ROWS, **options) == EXPECTED


def test_order_of_the_file_applies_without_a_time_column(read_cases):
    assert read_cases("case,activity\n1,b\n1,a\n") == {"1": ["b", "a"]}
    assert read_cases(f"case,activity,time\n{ROWS}", time_column="")["7"] == ["pay", "open"]


def test_several_columns_form_an_activity(read_cases):
    text = "case,activity,lifecycle\n1,a,start\n1,a,complete\n1,b,\n"
    assert read_cases(text, activity_column="activity+lifecycle") == {"1": ["a+start", "a+complete", "b"]}


@pytest.mark.parametrize("names", ["Date,Time", "Start Date,Start Time", "Tag,Uhrzeit", "day,time"])
def test_separate_date_and_time_are_joined(read_cases, names):
    rows = "1,c,2024-01-02,08:00\n1,b,2024-01-01,10:00\n1,a,2024-01-01,09:00\n"
    assert read_cases(f"case,activity,{names}\n{rows}") == {"1": ["a", "b", "c"]}


def test_free_text_is_never_a_comment_or_a_fence(read_cases):
    text = 'case,activity,note\n#1,Check # of items,see // this\n#1,b,"run\n```\nx, y\n\n```\n"\n'
    assert read_cases(text) == {"#1": ["Check # of items", "b"]}


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("a,b\nc,d\n", {}, r"no column of \['a', 'b'\] is the case .*--case-column"),
        ("case,what\n1,a\n", {}, "is the activity .*--activity-column"),
        ("<?xml version='1.0'?>\n<log/>\n", {}, "--format xes"),
        ("case,activity\n", {}, "no pattern"),
        ("order_id,ticket_id,activity\n1,2,a\n", {}, ":1: the case could be any of .*--case-column"),
        ("case,activity,due,seen\n1,a,2024-01-01,2024-01-02\n", {}, "the time could be any of"),
        ("case,activity\n1,a\n", {"time_column": "when"}, ":1: the time column must be one of .*'when'"),
        ("case,activity\n1,a\n", {"time_column": 3}, "the time column must be one of"),
        ("case,activity\n1,a\n", {"columns": "case"}, "--columns must be a case"),
        ("case,activity\n1,a\n", {"columns": "1,2", "case_column": 1}, "mutually exclusive"),
        ("case,activity\n1,a\n,b\n", {}, ":3: this event has no case"),
        ("case,activity\n1,a\n1\n", {}, ":3: this event has no activity"),
        ("case,activity\n1,a\n1,b,c\n", {}, ":3: expected 2 fields, got 3"),
        ("case,activity,time\n1,a,5\n1,b,\n", {}, ":3: this event has no timestamp"),
    ],
)
def test_error_names_its_cause(read_cases, text, options, message):
    with pytest.raises(BadInput, match=message):
        read_cases(text, **options)


@pytest.mark.parametrize("options", [{"time_format": "dmy"}, {"time_zone": "Mars/Base"}, {"case_column": 0}])
def test_invalid_option_is_refused(options):
    with pytest.raises(BadInput, match=r"must be .*got"):
        ReadOptions(**options)


def test_event_count_is_limited(read_cases):
    with pytest.raises(TooLarge, match="at most 2 events"):
        read_cases(f"case,activity,time\n{ROWS}", limits=ReadLimits(max_event_count=2))


def test_other_table_in_a_directory_is_skipped(write_file, caplog):
    write_file("corpus/a.csv", "name,size\nx,1\n")
    path = write_file("corpus/b.tsv", "case\tactivity\n1\ta\n")
    assert list(map(string_symbols, read_patterns(path.parent))) == [["a"]]
    assert "a.csv: skipped, because no column of" in caplog.text


_VALUES = join_fragments(["a", "b", "é", ",", ";", '"', " x", "#", "\nx", "|"], 1).map(
    lambda text: f"v{text}"
)


@allow_shared_fixtures
@given(
    st.lists(st.tuples(_VALUES, _VALUES, st.integers(0, 3)), min_size=1, max_size=12),
    st.sampled_from(",;\t"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_output_of_csv_writer_is_grouped_and_sorted_stably(read_cases, events, delimiter, quoting):
    file = io.StringIO()
    csv.writer(file, delimiter=delimiter, quoting=quoting).writerows([("case", "activity", "time"), *events])
    expected = {
        case: [activity for time in range(4) for key, activity, at in events if (key, at) == (case, time)]
        for case, _, _ in events
    }
    assert list(read_cases(file.getvalue()).items()) == list(expected.items())
