"""The manual's shell examples run, its links resolve, and its API reference is current."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

import netcat
from tests import api_reference
from tests.cli.helpers import run_command

ROOT = Path(__file__).parent.parent
README = ROOT / "README.md"
PAGES = [README, *sorted((ROOT / "docs").glob("*.md"))]


def iterate_commands(page):
    """Yield the arguments and expected exit status of each netcat command in the shell blocks of `page`."""
    for block in re.findall(r"```sh\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL):
        for line in re.split(r"\n|&&", block.replace("\\\n", "")):
            words = shlex.split(line, comments=True)
            status_comment = re.search(r"# status (\d+)", line)
            if words and words[0].endswith("netcat-grammar"):
                yield words[1:], int(status_comment[1]) if status_comment else 0


def find_links(page):
    """Return the path and the anchor of each relative link in `page`. Either may be empty."""
    return re.findall(r"\]\(([^):#]*)(?:#([^)]*))?\)", page.read_text(encoding="utf-8"))


def find_anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize(
    "page", [page for page in PAGES if any(iterate_commands(page))], ids=lambda page: page.stem
)
def test_shell_examples_exit_with_the_stated_status(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "docs" / "examples", tmp_path / "docs" / "examples")
    monkeypatch.chdir(tmp_path)
    for arguments, expected_status in iterate_commands(page):
        is_redirected = arguments[-2:-1] == [">"]
        status, output, errors = run_command(*(arguments[:-2] if is_redirected else arguments))
        assert status == expected_status, f"{shlex.join(arguments)}: {errors}"
        if is_redirected:
            Path(arguments[-1]).write_text(output, encoding="utf-8")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_resolve(page):
    for path, anchor in find_links(page):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in find_anchors(target), f"{path}#{anchor}"


def test_readme_links_to_every_page():
    linked_paths = {path for path, _ in find_links(README)}
    assert {f"docs/{page.name}" for page in PAGES[1:]} <= linked_paths


def test_every_public_name_has_a_docstring():
    assert [name for name in netcat.__all__ if not getattr(netcat, name).__doc__] == []


def test_api_reference_is_current():
    actual = api_reference.PAGE_PATH.read_text(encoding="utf-8")
    assert actual == api_reference.build_page(), "run python -m tests.api_reference"
