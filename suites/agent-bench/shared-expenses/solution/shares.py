def split(cents, weights):
    """Divide cents among the keys of weights, in proportion to their whole-number values."""
    total = sum(weights.values())
    if total <= 0:
        raise ValueError("nobody to charge")
    if cents < 0:
        return {name: -share for name, share in split(-cents, weights).items()}
    shares = {name: cents * weight // total for name, weight in weights.items()}
    by_loss = sorted(weights, key=lambda name: -(cents * weights[name] % total))
    for name in by_loss[: cents - sum(shares.values())]:
        shares[name] += 1
    return shares
