"""Read lines of the form 'target: dependency dependency'."""


def parse(text):
    graph = {}
    for line in text.splitlines():
        if line.strip():
            target, _, needs = line.partition(":")
            graph.setdefault(target.strip(), []).extend(needs.split())
    return graph
