"""Arrow strings are handled as bytes, which is several times faster than Arrow's own string functions."""

from collections.abc import Iterator, Mapping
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
    tops = np.cumsum([0, *map(len, cells.chunks)])
    shares = np.split(rows, np.searchsorted(rows, tops[1:-1]))
    taken = [chunk.take(own - top) for chunk, own, top in zip(cells.chunks, shares, tops, strict=False)]
    # One chunk, since Arrow compiles a pattern anew for each.
    return pa.chunked_array([pa.chunked_array(taken, pa.string()).combine_chunks()])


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


def initials(cells: Any) -> bytes:
    """Return each cell's first byte, and 0 for an empty cell."""
    return b"".join(
        (data.take(offsets[:-1], mode="clip") * (offsets[1:] > offsets[:-1])).tobytes()
        for offsets, data in map(offsets_and_bytes, filter(len, cells.chunks))
    )


def among(characters: bytes, wanted: bytes) -> Mask:
    return np.frombuffer(characters.translate(bytes(code in wanted for code in range(256))), dtype=bool)


def is_filled(cells: Any) -> Mask:
    offsets = (offsets_and_bytes(chunk)[0] for chunk in filter(len, cells.chunks))
    return np.concatenate([own[1:] > own[:-1] for own in offsets])


def empty_as_null(chunk: Any) -> Any:
    offsets = offsets_and_bytes(chunk)[0]
    valid = np.concatenate([np.zeros(chunk.offset, dtype=bool), offsets[1:] > offsets[:-1]])
    validity = pa.py_buffer(np.packbits(valid, bitorder="little"))
    return pa.Array.from_buffers(pa.string(), len(chunk), [validity, *chunk.buffers()[1:]], offset=chunk.offset)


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
