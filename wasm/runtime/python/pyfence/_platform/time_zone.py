"""Keeps the IANA time zone database in memory, for `zoneinfo` and for local time."""

import io
import sys
import time
import zoneinfo
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from pathlib import Path

# TZif data by zone name.
_DATABASE: dict[str, bytes] = {}


def _read_database() -> dict[str, bytes]:
    """Return the TZif data by zone name. The directory exists only while the snapshot is built."""
    directory = Path(sys.prefix, "share/zoneinfo")
    zoneinfo.reset_tzpath([directory])
    contents = {name: (directory / name).read_bytes() for name in sorted(zoneinfo.available_timezones())}
    zoneinfo.reset_tzpath([])
    interned_data = {data: data for data in contents.values()}
    return {name: interned_data[data] for name, data in contents.items()}


def load_tzdata(key: str) -> io.BytesIO:
    if key not in _DATABASE:
        raise zoneinfo.ZoneInfoNotFoundError(f"No time zone found with key {key}")
    return io.BytesIO(_DATABASE[key])


def available_timezones() -> set[str]:
    return set(_DATABASE)


def load_time_zone(name: str) -> tzinfo:
    """Set the `time` module's constants as CPython does. `name` is an IANA name, or a UTC offset in minutes."""
    zone: tzinfo
    if name == "UTC":
        zone = UTC
    else:
        zone = zoneinfo.ZoneInfo(name) if name in _DATABASE else timezone(timedelta(minutes=int(name)))
    year = datetime.now(UTC).year
    standard, daylight = datetime(year, 1, 1, tzinfo=zone), datetime(year, 7, 1, tzinfo=zone)
    if _get_seconds_west(standard) < _get_seconds_west(daylight):
        standard, daylight = daylight, standard
    vars(time).update(
        timezone=_get_seconds_west(standard),
        altzone=_get_seconds_west(daylight),
        daylight=int(standard.utcoffset() != daylight.utcoffset()),
        tzname=(standard.tzname(), daylight.tzname()),
    )
    return zone


def _get_seconds_west(instant: datetime) -> int:
    return -int((instant.utcoffset() or timedelta()).total_seconds())


def install() -> None:
    _DATABASE.update(_read_database())
    vars(sys.modules["zoneinfo._common"])["load_tzdata"] = load_tzdata
    vars(zoneinfo)["available_timezones"] = available_timezones
