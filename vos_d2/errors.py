"""Mistakes that the user can fix, and how commands report them."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

_collected: ContextVar[list[str] | None] = ContextVar("collected", default=None)


class UserError(ValueError):
    """Its message names the cause and the fix, so that a traceback would add nothing."""


class DamagedVideo(UserError):
    """Training can go on without it."""

    video: str


@contextmanager
def reading(video: str) -> Iterator[None]:
    try:
        yield
    except UserError as error:
        damaged = DamagedVideo(str(error))
        damaged.video = video
        raise damaged from error


def refuse_to_overwrite(*paths: Path) -> None:
    for path in paths:
        if path.exists():
            raise UserError(f"{path} exists. Choose another --output, or add --overwrite.")


@contextmanager
def exit_on_user_error() -> Iterator[None]:
    try:
        yield
    except UserError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)


@contextmanager
def collect_problems() -> Iterator[list[str]]:
    """Within this, a mistake in a `survivable` block is listed instead of raised."""
    problems: list[str] = []
    token = _collected.set(problems)
    try:
        with survivable():
            yield problems
    finally:
        _collected.reset(token)


@contextmanager
def survivable() -> Iterator[None]:
    try:
        yield
    except UserError as error:
        if (problems := _collected.get()) is None:
            raise
        problems.append(str(error))


def map_survivably[T, U](function: Callable[[T], U], items: Iterable[T]) -> list[U]:
    results = []
    for item in items:
        with survivable():
            results.append(function(item))
    return results


@contextmanager
def expect_format(path: object, name: str) -> Iterator[None]:
    """Around code that picks a parsed file apart."""
    try:
        yield
    except UserError:
        raise
    except (KeyError, TypeError, AttributeError, IndexError, ValueError) as error:
        raise UserError(
            f"{path} is not in {name}'s format ({error!r}). See docs/datasets.md."
        ) from error
