"""Fill in templates.

A placeholder is a name of letters, digits or underscores between braces. Other braces are
ordinary text. A placeholder of the template that has no value raises MissingField.
"""

import re

PLACEHOLDER = re.compile(r"\{(\w+)\}")


class MissingField(KeyError):
    pass


def fill(template, values):
    text = template
    for name, value in values.items():
        text = text.replace("{" + name + "}", str(value))
    left = PLACEHOLDER.search(text)
    if left:
        raise MissingField(left[1])
    return text
