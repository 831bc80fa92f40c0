"""The choice of a table's delimiter."""

import re

from netcat.core.messages import format_value
from netcat.formats.lines import NumberedLine
from netcat.formats.sources import Source
from netcat.formats.tables.schema import MAX_PREAMBLE_ROWS, Layout, TableSchema, normalise_names

WHITESPACE = " "
RULE_PATTERN = re.compile(r"(?=[-=_*~─━═—+|:\s]++\Z).*?([-=_*~─━═—])(?: ?\1){2}.*+", re.DOTALL)
_DELIMITERS = ",;|\t"
_QUOTED_FIELD = re.compile(r'(?<![^\s,;|])"(?:[^"\\]|\\.|"")*+(?:"|$)')
_BRACKETED_TEXT = re.compile(r"\([^()]*+\)")
_PADDED_DELIMITER = re.compile(r"(?:(?<! ) ++)?([,;|])\s*+")
_DECIMAL_COMMA = re.compile(r"(?<=\d),(?=\d)")


def mask_quoted_fields(text: str) -> str:
    """Return `text` with a placeholder for each character of a quoted field, so that none is syntax."""
    return _QUOTED_FIELD.sub(lambda match: "\ufffd" * len(match[0]), text) if '"' in text else text


def detect_delimiter(source: Source, schema: TableSchema, sample: list[NumberedLine]) -> str | None:
    """Return the delimiter of the table that starts with the lines in `sample`.

    A header decides, and otherwise the delimiter that the most lines have outside quotes and brackets.

    Returns:
        The delimiter, or None if ``schema.split_line`` splits the lines.

    Raises:
        BadInput: If two delimiters are plausible.
    """
    lines = [(number, text.strip()) for number, text in sample if text.strip()]
    lines = [line for line in lines if line[1][0] not in "#%" and not RULE_PATTERN.fullmatch(line[1])]
    for _, text in lines[:MAX_PREAMBLE_ROWS]:
        candidates = [delimiter for delimiter in _DELIMITERS if delimiter in text]
        if not candidates and schema.layout is Layout.RECORDS:
            candidates = [WHITESPACE]
        for delimiter in candidates:
            if schema.find_columns(normalise_names(text.split(delimiter))):
                return delimiter
    if schema.split_line:
        return None

    texts = [_BRACKETED_TEXT.sub("_", mask_quoted_fields(text)).partition(" # ")[0] for _, text in lines]
    texts = [_PADDED_DELIMITER.sub(r"\1", text) for text in texts]
    is_records = schema.layout is Layout.RECORDS
    candidates = _find_candidates(texts, is_records, source.suffix)
    if not candidates:
        return WHITESPACE if is_records else "\t"
    if is_records and _fits_whitespace(texts, candidates[0]):
        candidates.append(WHITESPACE)
    if len(candidates) > 1:
        number, text = next(line for line in lines if candidates[1] in line[1])
        names = " or ".join(
            "'space'" if candidate == WHITESPACE else repr(candidate) for candidate in candidates
        )
        message = f"the delimiter of {format_value(text)} could be {names}; choose one with --delimiter"
        raise source.build_error(message, number)
    return candidates[0]


def _find_candidates(texts: list[str], is_records: bool, suffix: str) -> list[str]:
    """Return the plausible delimiters of the lines `texts`, apart from whitespace."""
    counts = {delimiter: sum(delimiter in text for text in texts) for delimiter in _DELIMITERS}
    if (counts[";"] or counts["\t"]) and not any("," in _DECIMAL_COMMA.sub("", text) for text in texts):
        counts[","] = 0
    if not is_records and not all(text.startswith("|") for text in texts[1:] or texts):
        counts["|"] = 0
    max_count = max(counts.values())
    is_in_every_row = max_count >= max(len(texts) - 1, 1)  # the first line may be a title
    if counts["\t"] and (counts["\t"] == max_count or suffix == ".tsv"):
        candidates = ["\t"]
    else:
        ignores_minority = is_records or (is_in_every_row and (suffix == ".csv" or not counts["\t"]))
        min_count = max_count if ignores_minority else 1
        candidates = [delimiter for delimiter, count in counts.items() if count and count >= min_count]
    if is_records and not is_in_every_row and 2 * max_count <= len(texts):
        return []
    return candidates


def _fits_whitespace(texts: list[str], delimiter: str) -> bool:
    """Return whether whitespace could separate the fields of `texts`, with `delimiter` inside the fields."""
    rows = [text.split() for text in texts]
    if delimiter == "\t" or {len(row) for row in rows} not in ({2}, {3}):
        return False
    if delimiter == "|" or not any(delimiter in _DECIMAL_COMMA.sub("", text) for text in texts):
        return True
    is_in_both_keys = all(delimiter in row[0] and delimiter in row[1] for row in rows)
    is_in_neither_key = not any(delimiter in row[0] + row[1] for row in rows)
    return is_in_both_keys or is_in_neither_key
