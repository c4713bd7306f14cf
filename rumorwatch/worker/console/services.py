"""What the API needs besides the console's own file. live.py and the demo each provide it."""

from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Literal, Protocol

from rumorwatch.core.state.store import CaseReader, EventReader
from rumorwatch.worker.known_claims.keeping import Write


@dataclass
class Workers:
    """`waiting` counts the records of the posts topic that workers have yet to commit."""

    state: Literal["keeping_up", "behind", "stopped", "unknown"]
    detail: str
    waiting: int | None = None
    oldest_wait_s: float | None = None


class Services(Protocol):
    """A method raises `UserError` while the service behind it is away."""

    is_demo: bool

    @property
    def problem(self) -> str | None:
        """Why the console is not hearing of new alerts, or cannot send verdicts."""

    @property
    def is_catching_up(self) -> bool: ...

    def events(self) -> AbstractContextManager[EventReader]: ...

    def cases(self) -> AbstractContextManager[CaseReader]: ...

    def writing_cases(self) -> AbstractContextManager[tuple[CaseReader, Write]]: ...

    def workers(self) -> Workers: ...
