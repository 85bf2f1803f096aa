"""Long loops report here, so that the app can show progress and interrupt them."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Listener = Callable[[str, float], None]

_listener: ContextVar[Listener | None] = ContextVar("progress", default=None)


def report(task: str, fraction: float) -> None:
    """End the task with "…" if a long call follows that cannot report: it is then shown at once."""
    if listener := _listener.get():
        listener(task, min(fraction, 1.0))


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)
