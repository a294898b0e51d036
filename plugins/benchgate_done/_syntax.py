"""What the languages that are read through tree-sitter share."""

from collections.abc import Iterator, Sequence
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING

from benchgate import BadInput, digest

from ._units import Unit, Unparsable

if TYPE_CHECKING:
    from tree_sitter import Node, Parser

_STRINGS = {"string", "template_string", "string_literal", "interpreted_string_literal", "str_lit"}
_PUNCTUATION = set(",;()")
# A formatter may add or remove these, and change no meaning.
_WRAPPERS = {"parenthesized_expression", "formal_parameters", "required_parameter"}

_CALLS = {"call_expression", "macro_invocation", "method_invocation", "list_lit"}
_CHAINS = {"member_expression", "selector_expression"}


@cache
def _parser(grammar: str) -> "Parser":
    package, _, dialect = grammar.partition(":")
    try:
        from tree_sitter import Language, Parser

        module = import_module(f"tree_sitter_{package}")
    except ImportError:
        raise BadInput(
            "reading its tests needs benchgate's extra `languages`: "
            f"pip install tree-sitter tree-sitter-{package.replace('_', '-')}"
        ) from None
    return Parser(Language(getattr(module, f"language_{dialect}" if dialect else "language")()))


def parse(grammar: str, source: str) -> "Node":
    root = _parser(grammar).parse(source.encode()).root_node
    if root.has_error:
        raise Unparsable
    return root


def text(node: "Node | None") -> str:
    return (node.text or b"").decode() if node else ""


def part(node: "Node", field: str) -> str:
    return text(node.child_by_field_name(field))


def is_comment(node: "Node") -> bool:
    """Clojure's `#_` makes one of the next form."""
    return node.type.endswith("comment") or node.type == "dis_expr"


def code_in(node: "Node | None") -> list["Node"]:
    return [child for child in node.named_children if not is_comment(child)] if node else []


def tokens(root: "Node") -> Iterator[str]:
    """The tree's structure and words, without layout, comments or the choice of quotes."""
    todo: list[Node | None] = [root]
    while todo:
        if (node := todo.pop()) is None:
            yield ")"
        elif node.type in _STRINGS:
            yield repr(text(node)[1:-1].replace("\\'", "'").replace('\\"', '"'))
        elif is_comment(node):
            continue
        elif not node.children:
            yield from [text(node)] if text(node).strip() and node.type not in _PUNCTUATION else []
        elif node.type in _WRAPPERS:
            todo += reversed(node.children)
        else:
            yield f"({node.type}"
            todo += [None, *reversed(node.children)]


def unit(
    name: tuple[str, ...],
    nodes: Sequence["Node"],
    notes: Sequence[str] = (),
    *,
    found_by: frozenset[str] | None = None,
    ambient: bool = False,
) -> Unit:
    """A test if it has `found_by`, under `notes` on what else decides whether it runs."""
    shape = digest(*notes, *(" ".join(tokens(node)) for node in nodes))
    source = "\n".join([*notes, *map(text, nodes)])
    is_test, uses = found_by is not None, _called(nodes)
    return Unit(name, shape, source, is_test, ambient, found_by or frozenset(), uses=uses)


def _called(nodes: Sequence["Node"]) -> frozenset[str]:
    """The first name of each call, as `expect` and `assert` are, unless it is declared here."""
    called, declared, todo = set(), set(), list(nodes)
    while todo:
        todo += (node := todo.pop()).named_children
        if node.type in _CALLS and (first := code_in(node)[:1]):
            while first[0].type in _CHAINS:
                first = code_in(first[0])
            called.add(text(first[0]) if first[0].type in ("identifier", "sym_lit") else "")
        elif node.type == "variable_declarator":
            declared.add(part(node, "name"))
    return frozenset(called - declared - {""})


def conventions(**holds: object) -> frozenset[str]:
    return frozenset(name for name, held in holds.items() if held)
