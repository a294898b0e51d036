"""Put build targets in order."""


class CycleError(Exception):
    pass


def plan(graph, goals):
    """List the goals and all they need, each once, dependencies first.

    A name that is not a key of graph has no dependencies.
    """
    order = []
    seen = set()

    def visit(name):
        if name in seen:
            raise CycleError(name)
        seen.add(name)
        for dependency in graph.get(name, ()):
            visit(dependency)
        order.append(name)

    for goal in goals:
        if goal not in seen:
            visit(goal)
    return order
