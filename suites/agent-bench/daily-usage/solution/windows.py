from dataclasses import dataclass
from datetime import datetime, time, timedelta, timezone


@dataclass(frozen=True)
class Window:
    start: datetime
    end: datetime

    def __contains__(self, moment):
        return self.start <= moment < self.end


def day_window(day, offset_minutes):
    start = datetime.combine(day, time(), timezone(timedelta(minutes=offset_minutes)))
    return Window(start, start + timedelta(days=1))
