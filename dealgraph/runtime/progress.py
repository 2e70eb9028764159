"""Long work reports its progress here. Nothing is shown unless a listener, such as the command line, is set."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar

Advance = Callable[[int], None]
Listener = Callable[[str, int | None], AbstractContextManager[Advance]]

_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


def step(description: str, total: int | None = None) -> AbstractContextManager[Advance]:
    """Report a piece of work. The context yields a function to call with each amount that is done."""
    return (_listener.get() or _ignore)(description, total)


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    """Pass each step that starts within the block to `listener`."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def checking(check: Callable[[], None]) -> AbstractContextManager[None]:
    """Call `check` whenever a step within the block advances. It may raise an error to end the work."""
    outer = _listener.get() or _ignore

    @contextmanager
    def listener(description: str, total: int | None) -> Iterator[Advance]:
        with outer(description, total) as advance:

            def advance_and_check(amount: int) -> None:
                advance(amount)
                check()

            yield advance_and_check

    return listening(listener)


def _ignore(description: str, total: int | None) -> AbstractContextManager[Advance]:
    return nullcontext(lambda amount: None)
