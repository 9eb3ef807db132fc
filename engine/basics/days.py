"""Calendar days, in this computer's time zone."""

from datetime import date, datetime, time


def day_of(at: datetime) -> date:
    return at.astimezone().date()


def midnight(day: date) -> datetime:
    """Give the moment at which a day begins."""
    return datetime.combine(day, time()).astimezone()
