import pytest

from socinf_incremental.errors import InputError
from socinf_incremental.events import streams
from socinf_incremental.times import to_ms


@pytest.fixture
def times(read):
    def times(*cells, **options):
        found = read("user\ttime\n" + "".join(f"ada\t{cell}\n" for cell in cells), **options)
        return [to_ms(time) for time in found.column("time")], found.rejected

    return times


SPELLINGS = {
    "2024-03-25T14:05:09Z": [
        "2024-03-25 14:05:09",
        "2024-03-25T15:05:09+01:00",
        "2024-03-25 19:35:09 +0530",
        "2024-03-25 14:05:09+00",
        "2024/3/25 14:05:09 UTC",
        "25/03/2024 14:05:09",
        "3/25/24 2:05:09 PM",
        "25.03.2024, 14:05:09",
        "25-Mar-2024 14:05:09",
        "March 25th, 2024 at 10:05:09 a.m. EDT",
        "Mon Mar 25 14:05:09 +0000 2024",
        "Mon, 25 Mar 2024 14:05:09 GMT",
        "Mon Mar 25 2024 09:05:09 GMT-0500 (Central Daylight Time)",
        "20240325T140509Z",
        "20240325140509",
        "1711375509",
        "1711375509000",
        "1,711,375,509",
        "1711375509000000",
        "1.711375509e+09",
    ],
    "2024-03-25T14:05:09.123Z": ["25 March 2024 14:05:09.123", "1711375509.123", "2024-03-25 14:05:09,123"],
    "2024-03-25T00:00:00Z": ["2024-03-25", "20240325", "25 Mar 2024", "3/25/2024 12:00 AM"],
    "2024-02-01T00:00:00Z": ["01.02.2024"],
    "2024-02-02T00:00:00Z": ["2/2/2024"],
    "1969-12-31T00:00:00Z": ["31 Dec 1969"],
}


@pytest.mark.parametrize(
    ("meant", "cell"), [(meant, cell) for meant, cells in SPELLINGS.items() for cell in cells]
)
def test_dates_as_people_export_them(times, meant, cell):
    assert times(cell) == ([to_ms(meant)], {})


@pytest.mark.parametrize(
    "cell",
    [
        "yesterday",
        "٣/٣/٢٠٢٤x",
        "31/02/2024",
        "25 Mar",
        "14:05",
        "2024/03/25 25:00",
        "1.71E+09",
        "25/03/2024 10:00 IST",
    ],
)
def test_what_is_not_a_date_is_rejected(times, cell):
    found, rejected = times("2024-03-25", cell)
    assert found == [to_ms("2024-03-25")]
    assert cell in rejected[3]


def test_where_day_and_month_cannot_be_told_apart_the_option_is_named(times):
    with pytest.raises(InputError, match=r"input:3: .*'01/02/2024'.*--date-order dmy"):
        times("01/01/2024", "01/02/2024")
    assert times("01/02/2024", date_order="dmy")[0] == [to_ms("2024-02-01")]
    assert times("01/02/2024", date_order="mdy")[0] == [to_ms("2024-01-02")]
    with pytest.raises(InputError, match="--date-order"):
        times("13/02/2024", "02/13/2024")


def test_a_much_later_row_settles_the_order(times, monkeypatch):
    monkeypatch.setattr(streams, "BLOCK_BYTES", 100)
    assert times(*["01/02/2024"] * 30, "13/02/2024")[0] == [to_ms("2024-02-01")] * 30 + [to_ms("2024-02-13")]


def test_date_and_clock_in_two_columns(read):
    assert to_ms(*read("user,date,time\nada,25/03/2024,14:05\n").fields("time")) == to_ms("2024-03-25T14:05")


def test_untimed_rows_beside_timed_ones(read):
    assert read("user,time\nada,always\nada,1711375509\n").column("time") == ["always", 1711375509]


def test_a_spreadsheets_day_numbers_are_not_taken_for_epoch_seconds(times):
    with pytest.raises(InputError, match="day numbers"):
        times("45352.51", "45353")
    assert times("5", "45353")[0] == [5000, 45_353_000]
