import json

import pytest

from netcat import Multiplicities, Network, save
from tests.cli.helpers import run_command


def test_inspect_reports_useless_elements_ambiguity_and_cost(tmp_path):
    nodes = {"ring": ["in", "out"], "unused": ["fold", "stuck"], "end": ["tip"]}
    edges = {
        "e": ("out", "in", "H"),
        "f": ("out", "in", "H"),
        "g": ("fold", "stuck", "H"),
        "h": ("tip", "stuck", "V"),
    }
    path = tmp_path / "g.json"
    save(Multiplicities(Network(nodes, edges), {"ring": 2}, {"e": 1, "f": 1}), path)
    record = json.loads(run_command("inspect", path, "--json").out)
    assert (record["nodes"], record["edges"], record["simple"], record["ambiguous"]) == (3, 4, False, True)
    assert record["useless"] == {"nodes": ["end"], "edges": ["h"]}
    assert record["obj"] == record["cost"] == pytest.approx(-1.386294)
    assert "Cost       -1.3863\nuseless    1 node ('end'), 1 edge ('h')" in run_command("inspect", path).out


@pytest.mark.parametrize(("kind", "has_glyphs"), [("grid", True), ("string", False)])
def test_inspect_follows_the_recorded_kind(kind, has_glyphs, tmp_path):
    save(Network({"a": [1], "b": [2]}, {"e": (1, 2, "H")}), tmp_path / "g.json", kind=kind)
    text = run_command("inspect", tmp_path / "g.json", "--nodes").out
    assert f"kind       {kind}\n" in text and "useless    nothing\nambiguous  no" in text
    assert ("╶" in text) == has_glyphs
