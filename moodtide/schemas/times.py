"""Times, in any spelling that can mean only one moment."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime, tzinfo
from email.utils import parsedate_to_datetime
from typing import Annotated, Any

import dateutil.parser
from pydantic import ValidationError, ValidationInfo, ValidatorFunctionWrapHandler, WrapValidator

AMBIGUOUS = "could be more than one day"
# The year comes last, so the first two numbers may be either way round.
YEAR_LAST = re.compile(r"\s*(\d\d?)([./-]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?!\d)")
_YEAR_FIRST = re.compile(r"\s*(\d{4})[./年-] ?(\d\d?)[./月-] ?(\d\d?)(?!\d)日?")
_CLOCK = re.compile(r"[\s,T]*(?:(\d\d?):(\d\d)(?::(\d\d))?\s*([AaPp][Mm])?)?\s*")
_TWITTER = re.compile(r"\w{3} \w{3} \d\d \d\d:\d\d:\d\d \+\d{4} \d{4}")


@dataclass(frozen=True)
class Clock:
    """How a source writes its times. It is the validation's context."""

    zone: tzinfo = UTC  # of those that name none
    day_first: bool | None = None


def _in_utc(value: Any, iso: ValidatorFunctionWrapHandler, info: ValidationInfo) -> datetime:
    clock: Clock = info.context or Clock()
    time = _spelt(value, iso, clock.day_first) if isinstance(value, str) else iso(value)
    try:
        return (time if time.tzinfo else time.replace(tzinfo=clock.zone)).astimezone(UTC)
    except OverflowError:
        raise ValueError("the time is outside the years 1 to 9999") from None


Time = Annotated[datetime, WrapValidator(_in_utc)]


def _spelt(text: str, iso: ValidatorFunctionWrapHandler, day_first: bool | None) -> datetime:
    if not (text.isdigit() and len(text) in (4, 6, 8, 14)):  # 20270102 is no Unix time
        try:
            return iso(text)  # type: ignore[no-any-return]
        except ValidationError:
            pass
    try:
        readings = _readings(text[:100], day_first)
    except (ValueError, ArithmeticError):
        raise ValueError(f"{text[:40]!r} is not a time; write it as 2027-01-31T09:30Z") from None
    if len(readings) > 1:
        advice = "pass --date-order, or " if YEAR_LAST.match(text) else ""
        raise ValueError(f"{text[:40]!r} {AMBIGUOUS}; {advice}write it as 2027-01-31")
    return readings.pop()


def _readings(text: str, day_first: bool | None) -> set[datetime]:
    """What spreadsheets and Twitter write is read directly: dateutil alone would halve the rate."""
    if _TWITTER.fullmatch(text):
        return {parsedate_to_datetime(text)}
    if date := _YEAR_FIRST.match(text):
        return {_on(int(date[1]), int(date[2]), int(date[3]), text[date.end() :])}
    if date := YEAR_LAST.match(text):
        first, second, year = int(date[1]), int(date[3]), int(date[4])
        year += 0 if len(date[4]) == 4 else 2000
        orders = {True: (second, first), False: (first, second)}
        if day_first is None:
            days = {pair for pair in orders.values() if pair[0] <= 12} or {(first, second)}
        else:
            days = {orders[day_first]}
        return {_on(year, month, day, text[date.end() :]) for month, day in days}
    # Two readings that differ in every assumption agree only if the text leaves nothing open.
    other_way = not re.match(r"\s*\d{4}", text)
    return {
        dateutil.parser.parse(text, default=datetime(year, part, part), dayfirst=way, tzinfos=_zone)
        for year, part, way in ((2000, 1, False), (2004, 3, other_way))
    }


def _on(year: int, month: int, day: int, rest: str) -> datetime:
    if not (clock := _CLOCK.fullmatch(rest)):
        return dateutil.parser.parse(f"{year:04}-{month:02}-{day:02} {rest}", tzinfos=_zone)
    hour, minute, second = (int(part or 0) for part in clock.groups()[:3])
    if clock[4] and hour <= 12:
        hour = hour % 12 + 12 * (clock[4].lower() == "pm")
    return datetime(year, month, day, hour, minute, second)


def _zone(name: str | None, offset: int | None) -> int | None:
    if name and offset is None:  # CST is Chicago's and China's
        raise ValueError(name)
    return offset
