import pytest

from netcat import BadInput
from netcat.formats.grid.documents import rewrite_drawings

DOCUMENT = (
    "# Plans  \n\n\x1b[1mFigure\x1b[0m\n┌─┐\n└─┘\nFirst caption\n\n\nProse.\n\n\t╶──╴ note \n\nThe end.\n"
)


def replace_boxes(replacement):
    return lambda entries: [(replacement if len(entry.rows) > 1 else None, entry.line) for entry in entries]


@pytest.mark.parametrize(
    ("replacement", "expected_rows"), [(None, "┌─┐\n└─┘\n"), ("┌┐\n││\n└┘", "┌┐\n││\n└┘\n"), ("", "")]
)
def test_only_the_replaced_rows_change(write_file, replacement, expected_rows):
    texts, results = zip(*rewrite_drawings(replace_boxes(replacement), write_file("a.txt", DOCUMENT)))
    assert "".join(texts) == DOCUMENT.replace("┌─┐\n└─┘\n", expected_rows)
    assert results == (4, 11, None)


def test_markdown_keeps_its_fences_and_files_are_separated(tmp_path, write_file):
    markdown = "| a |\n|---|\n\n```text\n┌─┐\n└─┘\n```\nAfter.\n"
    write_file("a.md", markdown)
    write_file("b.txt", "──")
    texts = [text for text, _ in rewrite_drawings(replace_boxes("┌┐\n└┘"), tmp_path)]
    assert "".join(texts) == markdown.replace("─", "") + "\n──\n"


def test_other_formats_are_refused(write_file):
    with pytest.raises(BadInput, match=r"a\.traces: only drawings"):
        list(rewrite_drawings(replace_boxes(None), write_file("a.traces", "a b")))
