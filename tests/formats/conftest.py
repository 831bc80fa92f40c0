import pytest

from netcat import read_patterns, string_symbols
from netcat.formats.options import ReadOptions


@pytest.fixture
def write_file(tmp_path):
    def write_bytes(name, text):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())
        return path

    return write_bytes


@pytest.fixture
def read_file(write_file):
    def read_text(name, text, format=None, **options):
        return read_patterns(write_file(name, text), format, options=ReadOptions(**options))

    return read_text


@pytest.fixture
def read_strings(read_file):
    def read_symbols(text, format, **options):
        return list(map(string_symbols, read_file("file", text, format, **options)))

    return read_symbols
