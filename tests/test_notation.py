from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shotseek.errors import UsageError
from shotseek.fs.patterns import Patterns
from shotseek.notation import clock, parse_date, parse_time, printable


@pytest.mark.parametrize(
    "typed", ["90.5", " 90,5 ", "1:30.5", "01:30.500", "0:01:30,500", "1m30.5s", "1 min 30.5 s", "１：３０.５"]
)
def test_times_as_people_type_them(typed):
    assert parse_time(typed) == 90.5


@pytest.mark.parametrize(
    "typed", ["", "soon", "-3", "1:75", "1,500", "00:00:01:12", "nan", "1e9", "1 30", float("inf"), -1]
)
def test_what_is_not_one_clear_time_is_refused(typed):
    with pytest.raises(UsageError):
        parse_time(typed)


@given(st.integers(0, 4_000_000))
def test_a_printed_time_reads_back(tenths):
    assert parse_time(clock(tenths / 10)) == pytest.approx(tenths / 10)


@pytest.mark.parametrize(
    "typed",
    ["2024-03-31", "2024/3/31", "31.03.2024", "3/31/2024", "31 March 2024", "Mar 31st, 2024", "20240331", "2024:03:31"],
)
def test_dates_as_people_type_them(typed):
    assert parse_date(typed) == datetime(2024, 3, 31).astimezone()


@pytest.mark.parametrize(("typed", "month"), [("2024", 1), ("2024-03", 3), ("March 2024", 3)])
def test_a_year_or_month_means_its_first_day(typed, month):
    assert parse_date(typed) == datetime(2024, month, 1).astimezone()


@pytest.mark.parametrize(
    ("typed", "cause"), [("01/02/2024", "ambiguous"), ("1/2/24", "four-digit"), ("2024-02-30", "not a date")]
)
def test_an_unclear_date_names_its_cause(typed, cause):
    with pytest.raises(UsageError, match=cause):
        parse_date(typed)


@given(st.binary())
def test_any_name_prints_as_one_harmless_line(name):
    shown = printable(name.decode("utf-8", "surrogateescape"))
    assert not any(byte < 32 or byte == 127 for byte in shown.encode())


@pytest.mark.parametrize(
    ("pattern", "matches"),
    [
        ("*.mp4", True),
        ("trip", True),
        ("trip/*", True),
        ("/v/trip", True),
        ("*[hd]*", True),
        ("café [hd].mp4", True),
        ("rip", False),
        ("/trip", False),
        ("*.mov", False),
    ],
)
def test_path_patterns(pattern, matches):
    assert Patterns([pattern]).match("/v/Trip/cafe\u0301 [HD].MP4") is matches
