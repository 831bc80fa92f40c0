import html
import json
import os
import re
import shutil
import subprocess

import pytest

import netcat
from netcat import History, Network, Step, draw, string_pattern

BROWSER = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
BROWSER_FLAGS = [
    *["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"],
    *["--disable-component-update", "--disable-sync"],
    *["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0),
]
INTERACTION_SCRIPT = """<script>
const visibleCaptions = [], clickButton = id => document.getElementById(id).click();
const recordCaptions = () => visibleCaptions.push([...document.querySelectorAll("section")]
  .filter(section => section.querySelector("svg").getBoundingClientRect().width > 100)
  .map(section => section.querySelector("h2").textContent));
recordCaptions(); clickButton("next"); recordCaptions();
for (const key of ["ArrowRight", "ArrowRight"]) dispatchEvent(new KeyboardEvent("keydown", { key }));
recordCaptions(); clickButton("back"); recordCaptions(); clickButton("all"); recordCaptions();
document.title = JSON.stringify([visibleCaptions, performance.getEntriesByType("resource").length]);
</script>"""


def build_history():
    initial = Network({"<s>": [1], "t": [2]}, {label: (1, 2, label) for label in "abc"})
    split = netcat.split_node(initial, 2, ["a"])
    prune = netcat.prune(split.dom, edges=[list(split.dom.edges)[-1]])
    merge = netcat.merge(prune.dom, ("t", 1), ("t", 0))
    return History(initial, [Step("split", split), Step("prune", prune), Step("merge", merge)])


@pytest.mark.skipif(not BROWSER, reason="needs Chromium")
def test_buttons_and_keys_step_through_a_history(tmp_path):
    page = tmp_path / "history.html"
    draw(build_history(), page, pattern=string_pattern("a"))
    page.write_text(page.read_text(encoding="utf-8") + INTERACTION_SCRIPT, encoding="utf-8")
    command = [
        BROWSER,
        *BROWSER_FLAGS,
        f"--user-data-dir={tmp_path / 'profile'}",
        "--dump-dom",
        page.as_uri(),
    ]
    dom = subprocess.run(command, capture_output=True, encoding="utf-8", check=True, timeout=120).stdout
    visible_captions, request_count = json.loads(html.unescape(re.search("<title>(.*?)</title>", dom)[1]))
    first, second, third = stages = [
        "Step 1: the initial grammar (2 nodes, 3 edges)",
        "Step 2: split t into (t,0) and (t,1); prune 1 edge (3 nodes, 2 edges)",
        "Step 3: merge (t,0) and (t,1) into (t,0) (2 nodes, 2 edges)",
    ]
    assert (visible_captions, request_count) == ([[first], [second], [third], [second], stages], 0)


def test_notebook_gets_the_page_in_a_frame():
    frame = build_history()._repr_mimebundle_()["text/html"]
    assert frame.count("<") == 2 and html.unescape(frame).count("<section>") == 3
