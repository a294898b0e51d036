from collections import defaultdict

from shares import split


class Ledger:
    def __init__(self):
        self._balances = defaultdict(int)

    def record(self, payer, cents, weights):
        shares = split(cents, weights)
        self._balances[payer] += cents
        for name, share in shares.items():
            self._balances[name] -= share

    def balances(self):
        """What the group owes each member, in cents."""
        return dict(self._balances)
