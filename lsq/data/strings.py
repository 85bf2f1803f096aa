"""Arrow strings are handled as bytes, which is several times faster than Arrow's own string functions."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lsq.base import Array, Indices, Mask

SAMPLE_SIZE = 96


def sample(cells: Any) -> list[str]:
    """Return cells spread evenly over the column."""
    positions = np.linspace(0, len(cells) - 1, min(len(cells), SAMPLE_SIZE)).astype(int)
    return [cells[position].as_py() for position in positions.tolist()]


def at(cells: Any, rows: Indices) -> Any:
    """Return the cells in these rising rows. Arrow's `take` would first copy the whole column."""
    taken = [chunk.take(own) for chunk, own in _by_chunk(cells, rows) if len(own)]
    # One chunk, since Arrow compiles a pattern anew for each.
    return pa.chunked_array([pa.chunked_array(taken, pa.string()).combine_chunks()])


def without(cells: Any, rows: Indices) -> Any:
    """Return the cells but for those in these rising rows. Only a chunk that loses some text is copied."""
    kept = []
    for chunk, own in _by_chunk(cells, rows):
        offsets, wanted = offsets_and_bytes(chunk)[0], np.ones(len(chunk) + 1, dtype=bool)
        wanted[own] = False
        if (offsets[own + 1] > offsets[own]).any():
            kept.append(chunk.filter(wanted[:-1]))
        else:
            buffers = [None, pa.py_buffer(offsets[wanted] if len(own) else offsets), chunk.buffers()[2]]
            kept.append(pa.Array.from_buffers(pa.string(), len(chunk) - len(own), buffers))
    return pa.chunked_array(kept, pa.string())


def _by_chunk(cells: Any, rows: Indices) -> Iterator[tuple[Any, Indices]]:
    """Yield each chunk that has cells, and the positions in it of its share of these rising rows."""
    top = 0
    for chunk in filter(len, cells.chunks):
        first, last = np.searchsorted(rows, [top, top + len(chunk)])
        yield chunk, rows[first:last] - top
        top += len(chunk)


def distinct(cells: Any) -> tuple[list[str], Indices]:
    """Return the different texts among the cells, and each cell's position among those."""
    encoded = cells.combine_chunks().dictionary_encode()
    return encoded.dictionary.to_pylist(), encoded.indices.to_numpy()


def writable(floats: Any) -> Array:
    """Return a newly computed Arrow array of floats as a NumPy one that may be changed, without a copy."""
    return np.frombuffer(floats.buffers()[1] or bytearray(), float, len(floats))


def matches(cells: Any, pattern: str) -> Mask:
    found: Mask = pc.match_substring_regex(cells, pattern, ignore_case=True).to_numpy(zero_copy_only=False)
    return found


def offsets_and_bytes(chunk: Any) -> tuple[Indices, Indices]:
    _, offsets, data = chunk.buffers()
    return np.frombuffer(offsets, np.int32, len(chunk) + 1, 4 * chunk.offset), np.frombuffer(data or b"\0", np.uint8)


def translated(chunk: Any, table: bytes) -> Any:
    """Return the chunk with each byte replaced, as by `bytes.translate`."""
    validity, offsets, data = chunk.buffers()
    changed = pa.py_buffer(bytes(data or b"").translate(table))
    return pa.Array.from_buffers(pa.string(), len(chunk), [validity, offsets, changed], offset=chunk.offset)


def may_contain(cells: Any, characters: bytes) -> bool:
    texts = (bytes(chunk.buffers()[2] or b"") for chunk in cells.chunks)
    return any(character in text for text in texts for character in characters)


def initials(cells: Any, rows: Indices | None = None) -> Indices:
    """Return the first byte past a minus sign, of each cell or each in these rising rows. An empty one gives 0."""
    found: list[Indices] = [np.zeros(0, np.uint8)]
    for chunk, own in _by_chunk(cells, np.zeros(0, int) if rows is None else rows):
        offsets, data = offsets_and_bytes(chunk)
        starts, ends = (offsets[:-1], offsets[1:]) if rows is None else (offsets.take(own), offsets.take(own + 1))
        first = data.take(starts, mode="clip")
        if (is_negative := first == ord("-")).any():
            starts = starts + (is_negative & (ends - starts > 1))
            first = data.take(starts, mode="clip")
        found.append(first * (ends > starts))
    return np.concatenate(found)


def are_digits(characters: Indices) -> Mask:
    return (characters >= ord("0")) & (characters <= ord("9"))


def among(characters: Indices, wanted: bytes) -> Mask:
    return np.frombuffer(characters.tobytes().translate(_table_of(wanted)), dtype=bool)


@cache
def _table_of(wanted: bytes) -> bytes:
    return bytes(code in wanted for code in range(256))


def is_filled(cells: Any) -> Mask:
    offsets = (offsets_and_bytes(chunk)[0] for chunk in filter(len, cells.chunks))
    return np.concatenate([own[1:] > own[:-1] for own in offsets])


def finals(chunk: Any) -> Indices:
    """Return each cell's last byte. An empty one gives 0."""
    offsets, data = offsets_and_bytes(chunk)
    return data.take(offsets[1:] - 1, mode="clip") * (offsets[1:] > offsets[:-1])


def ending_like_numbers(chunk: Any) -> Any:
    """Return the chunk with a null for each cell that ends neither in a digit nor in a point after something."""
    last = finals(chunk)
    fits = are_digits(last)
    if (has_point := last == ord(".")).any():
        fits |= has_point & (np.diff(offsets_and_bytes(chunk)[0]) > 1)
    validity = pa.py_buffer(np.packbits(np.pad(fits, (chunk.offset, 0)) if chunk.offset else fits, bitorder="little"))
    return pa.Array.from_buffers(pa.string(), len(chunk), [validity, *chunk.buffers()[1:]], offset=chunk.offset)


class Texts(Sequence[str]):
    """This holds texts in Arrow, since a tuple of a million takes longer to build than the file to read."""

    def __init__(self, texts: Any) -> None:
        self._texts = texts

    def __getitem__(self, position: Any) -> Any:
        found = self._texts[position]
        return found.to_pylist() if isinstance(position, slice) else found.as_py()

    def __iter__(self) -> Iterator[str]:
        yield from self._texts.to_pylist()

    def __len__(self) -> int:
        return len(self._texts)


class TextByRow(Mapping[int, str]):
    """This holds some cells of a column, since a dict of a million takes longer to build than the file to read."""

    def __init__(self, rows: Indices, texts: Any) -> None:
        self._rows, self._texts = rows, texts

    def __getitem__(self, row: int) -> str:
        position = int(np.searchsorted(self._rows, row))
        if position == len(self._rows) or self._rows[position] != row:
            raise KeyError(row)
        return str(self._texts[position].as_py())

    def __iter__(self) -> Iterator[int]:
        return map(int, self._rows)

    def __len__(self) -> int:
        return len(self._rows)
