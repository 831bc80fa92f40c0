"""Recorded sequences of random choices, and shrinking a case by editing its record.

Each network or map has a segment of the record to itself. An edit to one segment leaves the others aligned,
as it does not in Hypothesis's flat sequence, so cases with several dependent parts shrink much further.
"""

import operator
from collections.abc import Callable
from random import Random

from netcat.core.errors import BadInput
from netcat.strategies.choices import CaseRejected
from netcat.strategies.inspection import count_elements

type Record = list[list[int]]  # the choices made in each segment

DEFAULT_SHRINK_ATTEMPTS = 1500
MAX_EDIT_COUNT = 8000
MAX_REPLAYED_CHOICE_COUNT = 2_000_000  # Bounds the work on a large case that does not shrink.
KEEP_LATER_SEGMENTS_PROBABILITY = 0.6


class ChoiceSequence:
    """Replays a record, with 0 after the end of a segment and random choices after the last segment.

    As a context manager, it records the choices of the block in a segment of their own.

    Attributes:
        record: The choices made so far.
    """

    def __init__(self, rng: Random, replayed: Record | None = None) -> None:
        self.rng = rng
        self.replayed = replayed or []
        self.record: Record = []
        self.start_segment()

    def choose_below(self, count: int) -> int:
        """Return and record the next choice, an integer from 0 to ``count - 1``."""
        count = operator.index(count)
        if count < 1:
            raise BadInput(f"count must be positive, got {count}")
        if self._replayed_choices is None:
            choice = count
            while choice >= count:  # Rejection sampling, without the two nested calls of `randrange`.
                choice = self.rng.getrandbits(count.bit_length())
        else:
            choice = next(self._replayed_choices, 0) % count
        self._segment.append(choice)
        return choice

    def start_segment(self) -> None:
        """End the current segment and start a new one."""
        segment_index = len(self.record)
        self._replayed_choices = (
            iter(self.replayed[segment_index]) if segment_index < len(self.replayed) else None
        )
        self._segment: list[int] = []
        self.record.append(self._segment)

    def __enter__(self) -> None:
        self.start_segment()

    def __exit__(self, error_type: object, *_: object) -> None:
        if error_type is None:
            self.start_segment()


def shrink_case[Case](
    build_case: Callable[[ChoiceSequence], Case],
    sequence: ChoiceSequence,
    is_failing: Callable[[Case], bool],
    max_attempts: int = DEFAULT_SHRINK_ATTEMPTS,
) -> None:
    """Search for a locally minimal failing case: fewest elements, then shortest ``repr``.

    Args:
        build_case: Builds the case of a choice sequence.
        sequence: A finished sequence whose case fails.
        is_failing: Runs the law on a case. The last case for which it returns true is the result.
        max_attempts: Stop after this many consecutive edits that find no smaller failing case.
    """
    rng, record = sequence.rng, sequence.record
    case = build_case(ChoiceSequence(rng, record))
    current_text = repr(case)
    size = count_elements(case), len(current_text)
    passing_texts = set()
    attempt_count = replayed_count = 0
    for _ in range(MAX_EDIT_COUNT):
        attempt_count += 1
        replayed_count += sum(map(len, record))
        is_minimal = not any(map(any, record))
        if is_minimal or attempt_count > max_attempts or replayed_count > MAX_REPLAYED_CHOICE_COUNT:
            break
        edited = ChoiceSequence(rng, _edit_record(record, rng))
        try:
            case = build_case(edited)
        except CaseRejected:
            continue
        element_count = count_elements(case)
        if element_count > size[0]:
            continue
        text = repr(case)
        edited_size = element_count, len(text)
        if edited_size > size or text in passing_texts:
            continue
        if text != current_text and not is_failing(case):
            passing_texts.add(text)
            continue
        if edited_size < size:
            attempt_count = 0
        record, size, current_text = edited.record, edited_size, text


def _edit_record(record: Record, rng: Random) -> Record:
    """Return ``record`` with some choices deleted, zeroed or changed, and perhaps no later segments."""
    index = rng.choice([index for index, segment in enumerate(record) if segment])
    segment = record[index]
    # A segment's first choices decide its shape and size, so a long one is edited there half of the time.
    start = rng.randrange(len(segment) if rng.random() < 0.5 else min(len(segment), 8))
    length = rng.choice([1, 1, 2, 3, 4, 4, 8, len(segment)])
    edits = [(length, []), (length, [0] * length), (1, [rng.randrange(segment[start] + 3)])]
    removed_count, inserted = rng.choice(edits)
    edited_segment = segment[:start] + inserted + segment[start + removed_count :]
    later_segments = record[index + 1 :] if rng.random() < KEEP_LATER_SEGMENTS_PROBABILITY else []
    return [*record[:index], edited_segment, *later_segments]
