EXTENSION = ".csv"


def is_report(filename):
    return filename.endswith(EXTENSION)


def title_of(filename):
    words = filename.rstrip(EXTENSION).replace("_", " ")
    return words[:1].upper() + words[1:]
