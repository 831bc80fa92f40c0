import errno
import gzip
import os

import pytest

from netcat import BadInput
from netcat.formats.atomic_write import require_writable, write_atomically


def test_failed_write_leaves_only_the_old_file(tmp_path, write_file, monkeypatch):
    def raise_disk_full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", raise_disk_full)
    path = write_file("out.txt", "old")
    with pytest.raises(OSError, match=r"No space.*out\.txt"):
        write_atomically(path, "new")
    assert (path.read_text(), list(tmp_path.iterdir())) == ("old", [path])


def test_write_keeps_links_and_permissions(tmp_path, write_file):
    path = write_file("out.txt", "old")
    path.chmod(0o600)
    link = tmp_path / "link"
    link.symlink_to(path)
    write_atomically(link, "new")
    assert (link.is_symlink(), path.read_text(), path.stat().st_mode & 0o777) == (True, "new", 0o600)


def test_compression_suffix_compresses(tmp_path):
    write_atomically(tmp_path / "out.txt.gz", "é")
    assert gzip.decompress((tmp_path / "out.txt.gz").read_bytes()).decode() == "é"


def test_output_must_not_be_an_input_even_through_a_directory_or_link(tmp_path, write_file):
    path = write_file("corpus/sub/a.txt", "data")
    link = tmp_path / "link.txt"
    link.symlink_to(path)
    for output, argument in (path, path), (path, tmp_path / "corpus"), (link, tmp_path / "corpus"):
        with pytest.raises(BadInput, match="overwrite an input"):
            require_writable(output, [None, argument])
    require_writable(tmp_path / "corpus" / "new.json", [tmp_path / "corpus"])
