def split(cents, weights):
    """Divide cents among the keys of weights, in proportion to their whole-number values."""
    total = sum(weights.values())
    if total <= 0:
        raise ValueError("nobody to charge")
    return {name: round(cents * weight / total) for name, weight in weights.items()}
