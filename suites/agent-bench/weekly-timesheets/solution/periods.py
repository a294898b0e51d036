def week_label(day):
    year, week, _ = day.isocalendar()
    return f"{year}-W{week:02d}"


def month_label(day):
    return f"{day.year}-{day.month:02d}"
