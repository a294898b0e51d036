"""What a host says to the runner, as lines of JSON. A host is a child in which a job is open."""

from msgspec import Struct

from benchgate import Result, Usage


class _Message(Struct, array_like=True, tag=True, gc=False):
    pass


class Ready(_Message):
    # Whether it works on several chunks at a time.
    is_shared: bool


class Unloadable(_Message):
    """It could not unpickle the job."""

    cause: str


class Stopped(_Message):
    """A problem that ends the run."""

    cause: str


class ScorersTurn(_Message):
    """The scorer has this case, for up to so many seconds. The rest is what the subject spent."""

    number: int
    allowed: float
    usage: Usage | None
    costs: dict[str, float]
    seconds: float | None


class Calling(_Message):
    """It asks this grader, or with None the subject, which has up to so many seconds."""

    grader: str | None
    allowed: float


class Asked(_Message):
    """A pickled `Question`, for the runner to answer."""

    question: bytes


class Answered(_Message):
    """A pickled `Reply` or `SubjectError`, and what the subject has touched and loaded."""

    reply: bytes
    touched: dict[str, dict[str, str]]
    secrets: dict[str, str]


class Crowded(_Message):
    """Its one thread that scores is what the run waits for."""


class Scored(_Message):
    number: int
    result: Result


Message = Ready | Unloadable | Stopped | ScorersTurn | Calling | Asked | Answered | Crowded | Scored
