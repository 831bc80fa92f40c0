"""Bad input, resource limits and unexpected errors: none of them exits with status 1."""

import os
import subprocess
import sys

import pytest

from netcat.cli.app import COMMANDS
from tests.cli.helpers import (
    BOX_DRAWING,
    assert_failure,
    build_command_line,
    run_command,
    spawn_command,
    write_rectangle_grammar,
    write_text_file,
)

requires_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full and resource limits")


@pytest.mark.parametrize(
    ("content", "message"),
    [(None, "No such file"), (b"", "no drawing"), (b"\xff\0", "binary"), (b"Hi", "no drawing")],
)
def test_bad_patterns_get_one_message_and_the_output_is_kept(content, message, tmp_path):
    patterns_path = tmp_path / "bad.txt"
    grammar_path = write_rectangle_grammar(tmp_path)
    original_grammar = grammar_path.read_bytes()
    if content is not None:
        patterns_path.write_bytes(content)
    assert_failure(run_command("parse", grammar_path, patterns_path), message)
    assert_failure(run_command("learn", patterns_path, "-o", grammar_path), message)
    assert grammar_path.read_bytes() == original_grammar


@pytest.mark.parametrize(
    "command_line",
    [
        "parse g.json box.txt",
        "score g.json box.txt",
        "repair g.json box.txt",
        "inspect g.json",
        "generate g.json",
        "compare g.json g.json",
        "minimise g.json",
        "combine g.json g.json",
        "count g.json --size 3",
        "draw g.json -o g.svg",
    ],
)
@pytest.mark.parametrize(("text", "message"), [('{"nodes": {', "not valid JSON"), ('{"format": 9}', "newer")])
def test_every_command_rejects_a_damaged_grammar(command_line, text, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_text_file(tmp_path / "g.json", text)
    write_text_file(tmp_path / "box.txt", BOX_DRAWING)
    assert_failure(run_command(*command_line.split()), message)


@pytest.mark.parametrize(
    "statement",
    [
        "raise EOFError",
        "1 / 0",
        "raise SystemExit(1)",
        "raise MemoryError",
        "import typer; raise typer.Abort",
    ],
)
def test_unexpected_exception_has_status_2(statement, tmp_path):
    result = run_command("verify", "--from", write_text_file(tmp_path / "laws.py", statement))
    assert result.status == 2 and result.err.splitlines()[-1].startswith("netcat-grammar: ")


@pytest.mark.parametrize("name", COMMANDS)
def test_usage_error_has_status_2(name):
    assert run_command(name, "--no-such-option").status == 2
    assert run_command("--", name).status == 2


@requires_linux
@pytest.mark.parametrize(
    "arguments", [("sample", "carpets", "-n", 10**6), ("--help",)], ids=["results", "help"]
)
def test_closed_pipe_is_silent(arguments):
    read_end, write_end = os.pipe()
    os.close(read_end)
    with subprocess.Popen(
        build_command_line(*arguments), stdout=write_end, stderr=subprocess.PIPE
    ) as process:
        os.close(write_end)
        assert (process.stderr.read(), process.wait()) == (b"", 141)


@requires_linux
def test_full_disk_gets_one_message():
    with open("/dev/full", "w") as full_device:
        environment = os.environ | {"PYTHONUNBUFFERED": ""}
        result = spawn_command("sample", "triangles", "-n", 1, stdout=full_device, env=environment)
    assert_failure(result, "No space left")


@requires_linux
@pytest.mark.parametrize(
    ("repeated_text", "message"),
    [("─" * 999 + "\n", "at most"), ("x", "a line may hold")],
    ids=["area", "line"],
)
def test_endless_drawing_is_rejected_within_memory_and_time_limits(repeated_text, message, tmp_path):
    resource = pytest.importorskip("resource")

    def set_resource_limits():
        resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))
        resource.setrlimit(resource.RLIMIT_CPU, (30, 30))

    writer_command = [
        sys.executable,
        "-c",
        f"import os\nwhile True: os.write(1, {repeated_text.encode()} * 1000)",
    ]
    with subprocess.Popen(writer_command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as writer:
        options = {"preexec_fn": set_resource_limits, "env": os.environ | {"OPENBLAS_NUM_THREADS": "1"}}
        result = spawn_command(
            "parse", write_rectangle_grammar(tmp_path), "-", stdin=writer.stdout, **options
        )
        writer.kill()
    assert_failure(result, message)


@pytest.mark.parametrize("name", ["sample", "draw"])
def test_command_imports_only_what_it_uses(name, tmp_path):
    script = "import sys, atexit, netcat.cli.app as a; atexit.register(lambda: print(*sys.modules)); a.main()"
    argument = "triangles" if name == "sample" else write_rectangle_grammar(tmp_path)
    process = subprocess.run([sys.executable, "-c", script, name, argument], capture_output=True, check=True)
    module_names = set(process.stdout.decode().split())
    assert f"netcat.cli.commands.{name}" in module_names
    assert not module_names & {
        "numba",
        "scipy",
        "sympy",
        "networkx",
        "joblib",
        "rich",
        "netcat.cli.commands.parse",
    }
