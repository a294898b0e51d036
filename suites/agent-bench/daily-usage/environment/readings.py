from datetime import UTC, datetime


def parse_time(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC)


def parse_log(text):
    """Read lines of "timestamp units", passing over blank ones."""
    readings = []
    for line in text.splitlines():
        if line.strip():
            stamp, units = line.split()
            readings.append((parse_time(stamp), int(units)))
    return readings
