import bz2
import gzip
import lzma
from compression import zstd

import pytest

from netcat import BadInput, TooLarge, from_text, read_entries, read_patterns, string_symbols
from netcat.formats.options import ReadLimits, ReadOptions
from netcat.formats.reading import map_entries
from netcat.formats.sources import build_source

CODECS = {"gz": gzip, "bz2": bz2, "xz": lzma, "zst": zstd}


def test_directory_is_read_in_order_and_each_skipped_file_is_named(tmp_path, write_file, caplog):
    drawings = {"b.TXT": "───", "a.txt": "──", "sub/c.txt": "────"}
    others = {
        "README.md": "Some text.",
        "LICENSE": "--",
        ".hidden.txt": "──",
        "logo.png": "\0",
        "sub/z.txt": "a",
    }
    for name, text in (drawings | others | {".git/d.txt": "──"}).items():
        write_file(name, text)
    (tmp_path / "link").symlink_to(tmp_path / "sub")
    patterns = read_patterns(tmp_path)
    assert [pattern.edge_count for pattern in patterns] == [1, 2, 3]
    skipped_paths = [message.partition(": skipped")[0] for message in caplog.messages]
    assert sorted(skipped_paths) == sorted(str(tmp_path / name) for name in [*others, ".git", "link"])
    assert read_patterns(tmp_path, "Drawing") == patterns


def test_format_selects_its_own_suffixes_or_else_every_file(tmp_path, write_file, caplog):
    write_file("a.traces", "ab")
    write_file("b.log", "cd")
    assert list(map(string_symbols, read_patterns(tmp_path, "tokens"))) == [["ab"]]
    assert "b.log: skipped, because its suffix is not that of tokens" in caplog.text
    assert list(map(string_symbols, read_patterns(tmp_path, "characters"))) == [["a", "b"], ["c", "d"]]


@pytest.mark.parametrize(
    ("name", "message"), [("a.txt", "no drawing"), ("a.log", "no file with a known suffix")]
)
def test_named_directory_must_hold_a_pattern(write_file, name, message):
    directory = write_file(f"corpus/{name}", "words").parent
    with pytest.raises(BadInput, match=f"corpus: .*{message}"):
        read_patterns([directory, write_file("good.txt", "──")])


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "no drawing"),
        (b"only words\n", "no drawing"),
        (b"\x89PNG\r\n", "binary"),
        (b"--\0--", "binary"),
        ("──".encode("utf-16"), "UTF-8"),
    ],
)
def test_named_file_must_hold_a_pattern(tmp_path, write_file, data, cause):
    (tmp_path / "bad.txt").write_bytes(data)
    with pytest.raises(BadInput, match=rf"bad\.txt: .*{cause}"):
        read_patterns([write_file("good.txt", "──"), tmp_path / "bad.txt"])


def test_missing_file_is_detected_before_any_is_read(tmp_path, write_file):
    with pytest.raises(FileNotFoundError):
        next(read_entries([write_file("good.txt", "──"), tmp_path / "missing.txt"]))


def test_invalid_arguments_are_named(tmp_path):
    with pytest.raises(BadInput, match=r"format must be one of drawing, .*got 'drawnig'"):
        read_patterns(tmp_path, "drawnig")
    with pytest.raises(BadInput, match="options must be a ReadOptions"):
        read_patterns(tmp_path, options={"header": True})


@pytest.mark.parametrize(
    "options", [{"delimiter": "::"}, {"delimiter": '"'}, {"columns": "a,0"}, {"columns": "a,"}, {"header": 0}]
)
def test_invalid_option_is_named(options):
    [name] = options
    with pytest.raises(BadInput, match=f"{name} must .*got"):
        ReadOptions(**options)


@pytest.mark.parametrize("suffix", CODECS)
def test_compressed_file_has_the_format_of_its_inner_suffix(tmp_path, suffix):
    data = CODECS[suffix].compress(b"\xef\xbb\xbfa b\r\nb\r\n")
    path = tmp_path / f"log.traces.{suffix}"
    path.write_bytes(data)
    assert list(map(string_symbols, read_patterns(tmp_path))) == [["a", "b"], ["b"]]
    for damaged_data in data[:-6], b"plain text, not compressed\n":
        path.write_bytes(damaged_data)
        with pytest.raises(BadInput, match=f"not a valid .{suffix} file"):
            read_patterns(path)


def test_size_limit_applies_after_decompression(tmp_path):
    path = tmp_path / "g.json.gz"
    path.write_bytes(gzip.compress(b" " * 100_000))
    with pytest.raises(TooLarge, match="at most 10,000 characters"):
        read_patterns(path, options=ReadOptions(limits=ReadLimits(max_file_size=10_000)))


def test_entries_are_yielded_before_the_end_of_the_file_is_read(tmp_path):
    path = tmp_path / "long.txt"
    path.write_bytes("──\n\n".encode() + (b"x" * 99 + b"\n\n") * 10_000 + b"\xff")
    entries = read_entries(path)
    assert [next(entries).pattern] == from_text("──")
    with pytest.raises(BadInput, match="binary"):
        next(entries)


def test_small_files_share_a_job(write_file):
    paths = [write_file(f"{index}.txt", "──") for index in range(3)]
    assert list(map_entries(lambda entries: [len(entries)] * len(entries), paths)) == [3, 3, 3]


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [("a.jsonl", "{", "JSON"), ("b.txt", "\0", "binary"), ("c.txt", "a", "no drawing")],
)
def test_error_is_raised_after_the_entries_before_it(write_file, name, text, cause):
    paths = [write_file(f"{index}.txt", "──") for index in range(3)]
    entries = read_entries([*paths, write_file(name, text), *paths])
    assert [next(entries).file for _ in paths] == list(map(str, paths))
    with pytest.raises(BadInput, match=f"{name}.*{cause}"):
        next(entries)


def test_lines_cross_chunks_and_sizes_are_limited(write_file):
    path = write_file("a", "\ufeffone\r\n\r\na longer one\rlast")
    source = build_source(path, ReadOptions(limits=ReadLimits(chunk_size=4)))
    assert list(source.read_lines()) == ["one", "", "a longer one", "last"]
    source = build_source(
        path, ReadOptions(limits=ReadLimits(chunk_size=4, max_line_length=8, max_file_size=8))
    )
    with pytest.raises(TooLarge):
        source.read_text()
    with pytest.raises(TooLarge):
        list(source.read_lines())
