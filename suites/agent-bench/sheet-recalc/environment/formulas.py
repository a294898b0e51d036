"""A cell holds an integer, or a sum of integers and cell names such as 'A + B + 2'."""


def evaluate(content, read):
    if isinstance(content, int):
        return content
    terms = (term.strip() for term in content.split("+"))
    return sum(int(term) if term.isdigit() else read(term) for term in terms)
