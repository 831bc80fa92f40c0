from datetime import UTC, datetime, timedelta, timezone
from email.utils import format_datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from netcat import BadInput
from tests.formats.helpers import allow_shared_fixtures

BERLIN = ZoneInfo("Europe/Berlin")
FORMATS = [
    "%Y-%m-%d %H:%M:%S",
    "%Y/%m/%d %H:%M:%S.000",
    "%Y%m%dT%H%M%S",
    "%Y%m%d%H%M%S",
    "%d/%m/%Y %H:%M:%S",
    "%d-%m-%Y %H.%M.%S",
    "%m/%d/%Y %I:%M:%S %p",
    "%m/%d/%y %H:%M:%S",
    "%d.%m.%y, %H:%M:%S",
    "%d-%b-%y %I:%M:%S%p",
    "%A, %B %d, %Y at %I:%M:%S %p",
    "%a %b %d %H:%M:%S UTC %Y",
]
ZONED_FORMATS = [
    "%d/%b/%Y:%H:%M:%S %z",
    "%a %b %d %Y %H:%M:%S GMT%z (Local Time)",
    "%Y-%m-%d %H:%M:%S UTC%:z",
]
_MOMENTS = st.lists(
    st.integers(0, 10**8).map(lambda seconds: datetime(2022, 1, 1, tzinfo=UTC) + timedelta(0, seconds)),
    max_size=6,
).map(lambda moments: [*moments, datetime(2023, 1, 31, 12, tzinfo=UTC)])  # this one fixes the order of fields


@pytest.fixture
def sort_timestamps(read_cases):
    def compute_order(timestamps, **options):
        rows = "".join(f'1,{index},"{text}"\n' for index, text in enumerate(timestamps))
        return list(map(int, read_cases(f"case,activity,time\n{rows}", **options)["1"]))

    return compute_order


def compute_expected_order(moments):
    return sorted(range(len(moments)), key=moments.__getitem__)


@allow_shared_fixtures
@given(_MOMENTS)
def test_each_spelling_gives_the_order_of_the_moments(sort_timestamps, moments):
    for format in FORMATS:
        timestamps = [moment.strftime(format) for moment in moments]
        assert sort_timestamps(timestamps) == compute_expected_order(moments), format


@allow_shared_fixtures
@given(st.lists(st.tuples(st.integers(0, 300), st.integers(-8, 8)), min_size=1, max_size=6))
def test_time_zones_are_honoured(sort_timestamps, minutes_and_offsets):
    start = datetime(2023, 10, 28, 23, tzinfo=UTC)  # Berlin's clocks go back two hours later
    moments = [
        (start + timedelta(minutes=minutes)).astimezone(timezone(timedelta(minutes=30 * offset)))
        for minutes, offset in minutes_and_offsets
    ]
    spellings = [[moment.strftime(format) for moment in moments] for format in ZONED_FORMATS]
    spellings += [list(map(datetime.isoformat, moments)), list(map(format_datetime, moments))]
    spellings.append([f"{moment.astimezone(BERLIN):%F %T %Z}" for moment in moments])
    for timestamps in spellings:
        assert sort_timestamps(timestamps) == compute_expected_order(moments), timestamps


@pytest.mark.parametrize(
    ("later", "earlier", "options"),
    [
        ("10", "9", {}),
        ("45293,5", "45293,25", {}),
        ("1700000000000000002", "1700000000000000001", {}),
        ("2024-01-01T00:00:00.0000002Z", "2024-01-01T00:00:00.00000015Z", {}),
        ("10:00", "9:59", {}),
        ("1:00 PM", "12:30 p.m.", {}),
        ("Mar 1 10:00:00", "Feb 29 11:00:00", {}),
        ("2024-01-02 00:01", "Jan 2, 2024", {}),
        ("01.02.2024", "02.01.2024", {}),
        ("01/02/2024 10:00", "01/02/2024 09:00", {}),
        ("01/02/2024", "02/01/2024", {"time_format": "day-first"}),
        ("02/01/2024", "01/02/2024", {"time_format": "month-first"}),
        ("24/01/23", "23/01/24", {"time_format": "year-first"}),
        ("081110 100000", "081109 203615", {"time_format": "%y%m%d %H%M%S"}),
        ("2024-01-01 09:30Z", "2024-01-01 10:00", {"time_zone": "Europe/Paris"}),
        ("2023-11-05 01:10 CST", "2023-11-05 01:50 CDT", {"time_zone": "America/Chicago"}),
        ("2023-11-05 01:50 IST", "2023-11-05 01:10 IST", {}),
        ("2024-01-01 09:30 Europe/London", "2024-01-01T10:00+01:00[Europe/Paris]", {}),
    ],
)
def test_later_event_is_moved_after_the_earlier(sort_timestamps, later, earlier, options):
    assert sort_timestamps([later, earlier], **options) == [1, 0]


@pytest.mark.parametrize(
    ("timestamps", "options", "message"),
    [
        (["01/02/2024", "02/01/2024"], {}, "ambiguous.*--time-format day-first or month-first"),
        (["24/01/23", "23/01/24"], {}, "ambiguous.*day-first or year-first"),
        (["13/01/2024", "01/13/2024"], {}, ":3: .*'01/13/2024' is not a valid day-first date like"),
        (["01/13/2024"], {"time_format": "day-first"}, ":2: .*not a valid day-first date"),
        (["2024-01-01"], {"time_format": "%H"}, "does not fit --time-format '%H'"),
        (["2024-01-01", "soon"], {}, ":3: .*'soon' cannot be read"),
        (["2024-01-01", "5"], {}, ":3: .*cannot be read"),
        (["2024-01-01", "2024-02-30"], {}, ":3: .*cannot be read"),
        (["01/02 10:00"], {}, "cannot be read"),
        (["2024-01-01 13:00 PM"], {}, "cannot be read"),
        (["1" * 200], {}, "more than 100 characters"),
        (["2024-01-01 09:30Z", "2024-01-01 10:00"], {}, ":3: .*no time zone.*--time-zone"),
        (["2024-01-01 09:30 UTC", "2024-01-01 10:00 IST"], {}, ":3: .*ambiguous or unknown time zone"),
        (["23:50", "00:10"], {}, ":3: .*lacks a date or a year"),
        (["Dec 31 23:50", "Jan 1 00:10"], {}, ":3: .*lacks a date or a year"),
    ],
)
def test_ambiguous_or_invalid_timestamp_is_an_error(sort_timestamps, timestamps, options, message):
    with pytest.raises(BadInput, match=message):
        sort_timestamps(timestamps, **options)
