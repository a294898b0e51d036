"""From the bytes of a JUnit file to its elements."""

import json
import re
from xml.etree.ElementTree import Element, ParseError, TreeBuilder

from benchgate import BadInput
from benchgate.text import quoted

HEAD_SIZE = 2**16
COMMENT = "#comment"
_ROOT = re.compile(r"\s*(<[?!].*)?<([\w.-]+:)?testsuites?[\s>/]", re.DOTALL | re.IGNORECASE)
# A file that was saved again often still declares its former UTF, so only the bytes can tell those.
_DECLARED = re.compile(rb"""\s*<\?xml[^>]*encoding\s*=\s*["'](?!utf)([\w.-]+)""", re.IGNORECASE)


def starts_like_junit(data: bytes) -> bool:
    head = data[:HEAD_SIZE].replace(b"\0", b"")
    return bool(_ROOT.match(head.decode("ascii", "ignore")))


def parsed(data: bytes) -> Element:
    """The root. Tags are in lower case and have no namespace, and comments are kept."""
    from defusedxml import DefusedXmlException, ElementTree

    parser = ElementTree.XMLParser(target=TreeBuilder(insert_comments=True))
    try:
        parser.feed(_text(data).lstrip())
        root: Element = parser.close()
    except DefusedXmlException:
        raise BadInput("declares XML entities, which no test report needs") from None
    except ParseError as error:
        raise BadInput(f"is not valid XML, or was cut off: {error}") from None
    for element in root.iter():
        tag: object = element.tag
        element.tag = tag.rpartition("}")[2].lower() if isinstance(tag, str) else COMMENT
    return root


def _text(data: bytes) -> str:
    declared = _DECLARED.match(data)
    encoding = declared[1].decode() if declared else json.detect_encoding(data)
    try:
        return data.decode(encoding)
    except LookupError:
        raise BadInput(f"declares the unknown encoding {quoted(encoding)}") from None
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise BadInput(f"line {line} is not {encoding} text; save the file as UTF-8") from None
