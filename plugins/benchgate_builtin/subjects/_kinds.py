"""What the runner and a gate tell kinds of subject apart by."""

from abc import abstractmethod

from benchgate import Endpoint, Spec, Subject


class External(Subject):
    """A program or a server. Only data passes to it and back, and `ask` keeps the timeout."""


class Model(External):
    """A language model on a server. Its spec has the suite's prompt."""

    @classmethod
    @abstractmethod
    def request(cls, spec: Spec) -> str:
        """A digest of all that is sent beside a case's input.

        If that is the same for both sides of a gate, they share one answer.
        """

    @classmethod
    @abstractmethod
    def endpoint(cls, spec: Spec) -> Endpoint:
        """Which model it is, where, and with whose key."""


class StoredAnswers(Subject):
    """Answers that were made elsewhere. To look one up takes no time or money that counts."""
