from dataclasses import dataclass
from datetime import datetime


@dataclass(frozen=True)
class Event:
    id: int
    at: datetime


class EventLog:
    def __init__(self):
        self._events = []

    def add(self, at):
        event = Event(len(self._events) + 1, at)
        self._events.append(event)
        return event

    def newest(self, limit, before=None):
        found = [event for event in self._events if before is None or event.at < before]
        found.sort(key=lambda event: (event.at, event.id), reverse=True)
        return found[:limit]
