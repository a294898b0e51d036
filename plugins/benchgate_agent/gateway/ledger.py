"""What one attempt's calls came to, and how much of its budget is left."""

from benchgate_builtin.models.ledger import Bill, Ledger

from .server import ModelServer

_BYTES_A_TOKEN = 4


class AgentLedger(Ledger):
    def __init__(self, server: ModelServer) -> None:
        super().__init__()
        self.server = server
        # Billed calls that the server answered, or has yet to.
        self.calls = 0
        # The first way in which the server failed, and the budget that was spent.
        self.failure: str | None = None
        self.spent_budget: str | None = None
        # Why it turned down the last call as a bad request, if that could be a fault of the set-up.
        self.rejection: str | None = None
        # Why the gateway itself first turned a call down.
        self.refusal: str | None = None
        self.response_ids: set[str] = set()
        # Counted, or for want of a count, estimated.
        self._tokens = 0

    def admits(self, size: int) -> bool:
        """Whether a call of so many bytes may start. If so, it is counted until it is settled."""
        if self.calls >= self.server.budget_calls:
            self.spent_budget = f"spent its budget of {self.server.budget_calls:,} calls"
        self._hold_to_budget(self._tokens + 1)
        if self.spent_budget is None:
            self.calls += 1
            self._tokens += size // _BYTES_A_TOKEN
        return self.spent_budget is None

    def _hold_to_budget(self, tokens: int) -> None:
        if (budget := self.server.budget_tokens) is not None and tokens > budget:
            self.spent_budget = f"spent its budget of {budget:,} tokens"

    def settle(self, size: int, bill: Bill, reply: str) -> None:
        """A call that the server turned down is none, unless it says that it spent something."""
        estimate = size // _BYTES_A_TOKEN
        if usage := bill.usage:
            self._tokens += usage.input_tokens + usage.output_tokens - estimate
        elif bill.calls:
            self._tokens += len(reply) // _BYTES_A_TOKEN
        else:
            self.calls -= 1
            self._tokens -= estimate
        self._hold_to_budget(self._tokens)
