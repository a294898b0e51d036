from collections import Counter
from datetime import date

from periods import month_label, week_label

FULL_WEEK = 40


def totals(entries, label):
    """Add up entries, which are pairs of (YYYY-MM-DD, hours)."""
    hours = Counter()
    for day, worked in entries:
        hours[label(date.fromisoformat(day))] += worked
    return dict(sorted(hours.items()))


def monthly_hours(entries):
    """Hours in each calendar month."""
    return totals(entries, month_label)


def overtime(entries):
    weeks = totals(entries, week_label)
    return {week: hours - FULL_WEEK for week, hours in weeks.items() if hours > FULL_WEEK}
