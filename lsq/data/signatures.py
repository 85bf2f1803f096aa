"""A file's first bytes show whether it is a workbook."""

from lsq.base import Buffer

ZIP, _OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"


def is_workbook(data: Buffer) -> bool:
    return bytes(data[:8]).startswith((ZIP, _OLD_EXCEL))
