"""Text as categories: which spellings are one level, and the levels' order."""

import re
from collections import Counter, defaultdict
from typing import Any

import numpy as np
import pyarrow.compute as pc

from lsq.data.numbers import MISSING_LEVEL, parse_number
from lsq.data.strings import matches
from lsq.data.table import Column, Kind, folded
from lsq.messages import listing
from lsq.wording import quoted

_WORD = re.compile(r"[^\W\d_]{3}|^(no|on|ok|ja|si)$")
_GENOTYPE = re.compile(r"(([a-z])\2+\W?)+")
_MOST_CATEGORIES = 10_000  # more than that are identifiers


def level_key(text: str) -> str:
    """Letter case does not split a word, but it tells codes such as AA, Aa and aa apart."""
    exact = folded(text)
    loose = exact.casefold()
    return loose if _WORD.search(loose) and not _GENOTYPE.fullmatch(loose) else exact


def read_levels(name: str, cells: Any, decimal: str) -> Column:
    distinct = pc.dictionary_encode(cells).combine_chunks()
    if len(distinct.dictionary) > _MOST_CATEGORIES:
        return _identifiers(name, distinct)
    texts, codes = distinct.dictionary.to_pylist(), distinct.indices.to_numpy().astype(np.intp)
    keys = [None if MISSING_LEVEL.fullmatch(text.strip()) else level_key(text) or None for text in texts]
    spellings: dict[str, Counter[str]] = defaultdict(Counter)
    for key, text, repeats in zip(keys, texts, np.bincount(codes).tolist(), strict=True):
        if key:
            spellings[key][" ".join(text.split())] += repeats

    ordered = sorted(spellings, key=lambda key: (_rank(min(map(folded, spellings[key])), decimal), key))
    position: dict[str | None, int] = {key: i for i, key in enumerate(ordered)}
    values = np.array([position.get(key, np.nan) for key in keys], dtype=float).take(codes)
    levels = tuple(max(spellings[key], key=spellings[key].__getitem__) for key in ordered)
    joined = next((own for own in spellings.values() if len(own) > 1), None)
    notes = (f"In {quoted(name)}, {listing(map(quoted, joined))} count as one category.",) if joined else ()
    return Column(name, Kind.TEXT, values, levels, notes=notes)


def _identifiers(name: str, distinct: Any) -> Column:
    """Too many for a model's terms, so no time is spent on their order or their spellings."""
    texts = pc.utf8_trim_whitespace(distinct.dictionary)
    present = ~matches(texts, f"^(?-i:{MISSING_LEVEL.pattern})$")
    positions = np.where(present, np.cumsum(present) - 1, np.nan)
    return Column(
        name, Kind.TEXT, positions.take(distinct.indices.to_numpy()), tuple(texts.filter(present).to_pylist())
    )


def _rank(level: str, decimal: str) -> tuple[bool, float, list[str]]:
    """Numbers by their size, then words, with "plot 2" before "plot 10"."""
    typed = parse_number(level)
    words = [part.zfill(20) if part.isdecimal() else part for part in re.split(r"(\d+)", level)]
    return typed is None, typed.value(decimal) if typed else 0, words
