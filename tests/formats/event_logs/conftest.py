import pytest

from netcat import ReadOptions, read_entries, string_symbols


@pytest.fixture
def read_cases(write_file):
    def read_activities_by_case(text, name="log.csv", **options):
        entries = read_entries(write_file(name, text), options=ReadOptions(**options))
        return {entry.case: string_symbols(entry.pattern) for entry in entries}

    return read_activities_by_case
