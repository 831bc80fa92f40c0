import re
from pathlib import Path

import pytest

from netcat.cli.app import COMMANDS
from tests.cli.helpers import run_command

DOCS_DIRECTORY = Path(__file__).parents[2] / "docs"


@pytest.mark.parametrize("name", COMMANDS)
def test_command_has_help_and_the_manual_lists_its_options(name):
    result = run_command(name, "--help")
    assert result.status == 0 and f"netcat-grammar {name}" in result.out
    page_names = ["commands.md", "propositions.md"] if name == "verify" else ["commands.md"]
    manual = "".join((DOCS_DIRECTORY / page_name).read_text(encoding="utf-8") for page_name in page_names)
    options = set(re.findall(r"│ [ *]*(--[a-z-]+)", result.out))
    assert "--help" in options
    assert f"## {name}" in manual and options - set(re.findall(r"--[a-z-]+", manual)) == set()


def test_overview_lists_every_command():
    assert set(COMMANDS) <= set(run_command("--help").out.split())
    assert run_command("--version").out.startswith("netcat-grammar ")
