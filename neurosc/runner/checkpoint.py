"""Finished batches on disk. A piece is never changed, and its name holds its checksum."""

import io
import uuid
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from neurosc.arrays import Array, Columns

_ROWS, _WORDS = "rows", ":words"


def save_piece(folder: Path, task: str, rows: Array, outputs: Columns) -> Path:
    arrays: dict[str, Any] = {_ROWS: rows}
    for name, values in outputs.items():
        if values.dtype == object:
            words = values.tolist()
            codes = {word: code for code, word in enumerate(dict.fromkeys(words))}
            arrays[name + _WORDS] = np.array(list(codes), str)
            values = np.fromiter(map(codes.__getitem__, words), np.int32, len(words))
        arrays[name] = values
    buffer = io.BytesIO()
    np.savez(buffer, **arrays)
    path = folder / f"{task}-{uuid.uuid4().hex}-{zlib.crc32(buffer.getbuffer()):08x}.npz"
    try:
        path.write_bytes(buffer.getbuffer())
    except OSError:
        path.unlink(missing_ok=True)
        raise
    return path


def sound_pieces(folder: Path, task: str) -> Iterator[Path]:
    for path in folder.glob(f"{task}-*.npz"):
        if path.stem.endswith(f"{zlib.crc32(path.read_bytes()):08x}"):
            yield path


def read_piece(path: Path, wanted: Callable[[str], bool]) -> tuple[Array, Columns]:
    """Its rows, and the arrays whose names are wanted."""
    with np.load(path) as piece:
        outputs = {}
        for name in piece:
            if name != _ROWS and wanted(name) and not name.endswith(_WORDS):
                words = name + _WORDS
                outputs[name] = (
                    piece[words].astype(object)[piece[name]] if words in piece else piece[name]
                )
        return piece[_ROWS], outputs
