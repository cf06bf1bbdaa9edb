"""Slices as `netbench read` takes them, and their division into chunks."""

from __future__ import annotations

import itertools
from typing import Iterator, Sequence, Tuple, Union

from .run import BadInput

Selection = Tuple[Union[int, slice], ...]  # An entry for every axis.


def parse_axis(word: str, size: int) -> int | slice:
    try:
        if ":" not in word:
            return range(size)[int(word)]
        numbers = [int(part) if part.strip() else None for part in word.split(":")]
        chosen = range(size)[slice(*numbers)]
    except (TypeError, ValueError):
        raise BadInput(f"--slice: '{word}' is neither an index nor START:STOP:STEP") from None
    except IndexError:
        raise BadInput(f"--slice: {word} is out of range for an axis of {size}") from None
    if size and not chosen:
        raise BadInput(f"--slice: {word} selects nothing from an axis of size {size}")
    return slice(chosen.start, chosen.stop if chosen.stop >= 0 else None, chosen.step)


def parse(text: str | None, shape: Sequence[int]) -> Selection:
    text = (text or "").strip()
    if text.startswith("[") and text.endswith("]"):
        text = text[1:-1].strip()
    words = [word.strip() for word in text.rstrip(",").split(",")] if text else []
    at = words.index("...") if "..." in words else len(words)
    before, after = words[:at], words[at + 1 :]
    spare = len(shape) - len(before) - len(after)
    if spare < 0:
        raise BadInput(f"--slice has more than the array's {len(shape)} axes")
    return tuple(map(parse_axis, before + [":"] * spare + after, shape))


def axis_range(entry: int | slice, size: int) -> range:
    return range(entry, entry + 1) if isinstance(entry, int) else range(size)[entry]


def split_axis(entry: int | slice, size: int, chunk: int) -> Iterator[slice]:
    rest = axis_range(entry, size)
    if rest.step < 0:
        rest = rest[::-1]
    while rest:
        stop = min(rest[-1] + 1, (rest.start // chunk + 1) * chunk)
        yield slice(rest.start, stop, rest.step)
        rest = rest[len(range(rest.start, stop, rest.step)) :]


def split(selection: Selection, shape: Sequence[int], chunks: Sequence[int]) -> Iterator[Selection]:
    """The selection's part of each chunk that it touches, in ascending order."""
    return itertools.product(*map(split_axis, selection, shape, chunks))
