"""Cut a list into pages, numbered from 1."""


class NoSuchPage(LookupError):
    pass


def page_count(total, size):
    return max(1, (total + size - 1) // size)


def get_page(items, number, size):
    if not 1 <= number <= page_count(len(items), size):
        raise NoSuchPage(number)
    start = (number - 1) * size
    return items[start : start + size]
