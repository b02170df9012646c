"""How large a table may be. docs/limits.md states the same figures."""

from analysis.errors import InputError

MAX_BYTES = 600_000_000
MAX_ROWS = 1_048_576  # As many as a spreadsheet holds.
MAX_COLUMNS = 2_000
MAX_CELLS = 30_000_000


def check_bytes(size: int, name: str, *, unpacked: bool = False) -> None:
    if size > MAX_BYTES:
        verb = "unpacks to" if unpacked else "holds"
        raise InputError(
            f"{name} {verb} more than {MAX_BYTES / 1e6:g} MB, the limit. Use a sample of its rows."
        )


def is_too_large(*, rows: int, cells: int) -> bool:
    return rows > MAX_ROWS or cells > MAX_CELLS


def check_shape(name: str, *, rows: int = 0, columns: int = 0, cells: int = 0) -> None:
    if rows > MAX_ROWS:
        raise InputError(
            f"{name} has more than {MAX_ROWS:,} rows, the limit. Use a sample of its rows."
        )
    if columns > MAX_COLUMNS:
        raise InputError(
            f"{name} has more than {MAX_COLUMNS:,} columns, the limit. Keep those you need."
        )
    if cells > MAX_CELLS:
        raise InputError(
            f"{name} has more than {MAX_CELLS:,} cells, the limit. Keep the columns you need."
        )
