"""Fill in templates.

A placeholder is a name of letters, digits or underscores between braces. Other braces are
ordinary text. A placeholder of the template that has no value raises MissingField.
"""

import re

PLACEHOLDER = re.compile(r"\{(\w+)\}")


class MissingField(KeyError):
    pass


def fill(template, values):
    def lookup(match):
        if match[1] not in values:
            raise MissingField(match[1])
        return str(values[match[1]])

    return PLACEHOLDER.sub(lookup, template)
