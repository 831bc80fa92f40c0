"""The kernel cache, observed across processes."""

import os
import subprocess
import sys

import pytest

CALLER_SOURCE = """
from callee import scale
from constants import OFFSET
from netcat.runtime.jit import compile_kernel

@compile_kernel
def compute(value):
    return scale(value) + OFFSET
"""
CALLEE_SOURCE = """
from functools import partial
from netcat.runtime.jit import compile_kernel

@partial(compile_kernel, inline={inline!r})
def scale(value):
    return {factor} * value
"""
SCRIPT = """
import sys
sys.path.append({directory!r})
{prelude}
import caller
assert "numba" not in sys.modules
from numba.core import event
with event.install_recorder("numba:compile") as recorder:
    result = caller.compute(10)
print(result, "compiled" if recorder.buffer else "cached")
"""


def write_modules(directory, factor=2, offset=0, inline="never"):
    (directory / "caller.py").write_text(CALLER_SOURCE)
    (directory / "callee.py").write_text(CALLEE_SOURCE.format(factor=factor, inline=inline))
    (directory / "constants.py").write_text(f"OFFSET = {offset}")


def run_kernel(directory, prelude="", **variables):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(directory / "cache"), "PYTHONDONTWRITEBYTECODE": "1"}
    script = SCRIPT.format(directory=str(directory), prelude=prelude)
    process = subprocess.run(
        [sys.executable, "-c", script], env=environment | variables, capture_output=True, text=True
    )
    assert process.stderr == ""
    return process.stdout.strip()


def test_cache_is_invalidated_by_a_callee_or_constant_in_another_file(tmp_path):
    write_modules(tmp_path, inline="always")
    assert run_kernel(tmp_path) == "20 compiled"
    write_modules(tmp_path, factor=3, inline="always")
    assert run_kernel(tmp_path) == "30 compiled"
    write_modules(tmp_path, factor=3, offset=1, inline="always")
    assert run_kernel(tmp_path) == "31 compiled"
    assert len(list(tmp_path.rglob("caller.*.nbc"))) == 1


def test_corrupt_cache_is_rebuilt_and_then_reused(tmp_path):
    write_modules(tmp_path)
    assert run_kernel(tmp_path) == "20 compiled"
    # A truncated index fails to unpickle. Overwritten machine code unpickles, and would crash the process.
    (index_path,) = tmp_path.rglob("caller.*.nbi")
    index_path.write_bytes(b"")
    assert run_kernel(tmp_path) == "20 compiled"
    (data_path,) = tmp_path.rglob("caller.*.nbc")
    content = data_path.read_bytes()
    data_path.write_bytes(content[:200] + b"\xff" * 500 + content[700:])
    assert run_kernel(tmp_path) == "20 compiled"
    assert run_kernel(tmp_path) == "20 cached"


@pytest.mark.skipif(sys.platform != "linux", reason="requires resource limits")
def test_kernel_runs_when_cache_writes_fail(tmp_path):
    write_modules(tmp_path)
    prelude = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))"
    assert run_kernel(tmp_path, prelude) == "20 compiled"
    assert not list(tmp_path.rglob("*.nbc"))


def test_kernel_runs_when_no_cache_directory_can_be_created(tmp_path):
    write_modules(tmp_path)
    (tmp_path / "cache").touch()
    (tmp_path / "__pycache__").touch()
    assert run_kernel(tmp_path, XDG_CACHE_HOME=str(tmp_path / "cache")) == "20 compiled"
    assert not list(tmp_path.rglob("*.nbc"))
