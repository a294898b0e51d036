def week_label(day):
    return f"{day.year}-W{day.isocalendar().week:02d}"


def month_label(day):
    return f"{day.year}-{day.month:02d}"
