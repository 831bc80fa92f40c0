import gzip

import pytest

from netcat import BadInput, ReadOptions, TooLarge, read_entries, read_patterns, string_symbols
from netcat.formats.options import ReadLimits

LOG = """<?xml version="1.0" encoding="UTF-8"?>
<log xmlns="http://www.xes-standard.org/">
  <global scope="event"><string key="concept:name" value="__INVALID__"/></global>
  <classifier name="Full name" keys="concept:name 'the phase'"/>
  <string key="concept:name" value="a log"/>
  <trace>
    <event>
      <string key="concept:name" value="pay &amp; go"/><string key="the phase" value="end"/>
      <date key="time:timestamp" value="2024-01-01T09:30:00.000Z"/>
      <container key="nested"><string key="concept:name" value="inner"/></container>
    </event>
    <event>
      <string key="concept:name" value="café"/><string key="the phase" value="start"/>
      <date key="time:timestamp" value="2024-01-01T10:00:00.000+01:00"/>
    </event>
    <string key="concept:name" value="A"><string key="concept:name" value="meta"/></string>
    <int key="number" value="1"/>
  </trace>
  <trace><string key="concept:name" value="B"/><int key="number" value="2"/></trace>
</log>
"""
EVENT = '<event><string key="concept:name" value="a"/></event>'


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, {"A": ["café", "pay & go"], "B": []}),
        ({"limits": ReadLimits(chunk_size=7)}, {"A": ["café", "pay & go"], "B": []}),
        ({"time_column": ""}, {"A": ["pay & go", "café"], "B": []}),
        ({"columns": "case:number,the phase"}, {"1": ["start", "end"], "2": []}),
        ({"activity_column": "Full name"}, {"A": ["café+start", "pay & go+end"], "B": []}),
        ({"activity_column": "concept:name+the phase"}, {"A": ["café+start", "pay & go+end"], "B": []}),
    ],
)
def test_traces_are_read_by_their_own_attributes(read_cases, options, expected):
    assert read_cases(LOG, "log.xes", **options) == expected


def test_trace_with_a_missing_timestamp_keeps_the_order_of_the_document(read_cases):
    assert read_cases(LOG.replace("time:timestamp", "other", 1), "log.xes")["A"] == ["pay & go", "café"]


@pytest.mark.parametrize("encoding", ["UTF-8", "ISO-8859-1", "UTF-16"])
def test_compressed_log_has_its_declared_encoding(tmp_path, encoding):
    path = tmp_path / "log.xes.gz"
    path.write_bytes(gzip.compress(LOG.replace("UTF-8", encoding).encode(encoding)))
    entry, _ = read_entries(path)
    assert string_symbols(entry.pattern) == ["café", "pay & go"]
    assert (entry.line, entry.locate(0), entry.locate(1)) == (6, (12, 1), (7, 1))


def test_format_xes_reads_any_suffix(write_file):
    assert len(read_patterns(write_file("log.xml", "\n" + LOG), "xes")) == 2


def test_traces_are_yielded_before_the_end_is_read(write_file):
    path = write_file("log.xes", "<log>" + f"<trace>{EVENT}</trace>" * 100 + "<truncated")
    entries = read_entries(path, options=ReadOptions(limits=ReadLimits(chunk_size=100, job_size=10)))
    assert string_symbols(next(entries).pattern) == ["a"]
    with pytest.raises(BadInput, match="not valid XES"):
        list(entries)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("<graphml/>", {}, "root element must be 'log'"),
        ("<log/>", {}, "no pattern"),
        ('<?xml version="1.0" encoding="bogus"?><log/>', {}, "unknown encoding"),
        ('<!DOCTYPE log [<!ENTITY a "b">]><log/>', {}, "entities"),
        (f"<log>\n{EVENT}</log>", {}, ":2: .*outside any trace"),
        (LOG, {"activity_column": "step"}, ":7: this event has no 'step'.*'the phase'"),
        (LOG, {"time_column": "when"}, ":7: this event has no 'when'"),
        (LOG, {"case_column": "id"}, ":6: this trace has no 'id'"),
        (LOG, {"columns": "1,2"}, "by its key"),
        (LOG.replace("T09", "T29"), {}, ":7: the timestamp"),
    ],
)
def test_error_names_its_cause(read_cases, text, options, message):
    with pytest.raises(BadInput, match=message):
        read_cases(text, "log.xes", **options)


@pytest.mark.parametrize(
    ("text", "limits"),
    [
        ("<log>" + "<list>" * 200, ReadLimits()),
        (f"<log><trace>{EVENT * 3}", ReadLimits(max_event_count=2)),
        ('<log name="' + "x" * 1000, ReadLimits(chunk_size=10, max_line_length=100)),
    ],
)
def test_sizes_are_limited(read_cases, text, limits):
    with pytest.raises(TooLarge):
        read_cases(text, "log.xes", limits=limits)
