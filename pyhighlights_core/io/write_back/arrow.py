"""Arrow files with their schema and metadata as they were, also in a folder that `save_to_disk` wrote."""

import hashlib
import io
import re
from collections.abc import Sequence
from pathlib import PurePosixPath

import pyarrow as pa

from pyhighlights_core.io.formats.placement import Arrow
from pyhighlights_core.io.table import Table, as_list, as_text
from pyhighlights_core.io.write_back import parquet
from pyhighlights_core.io.write_back.packing import Bundle, Entry, Trail
from pyhighlights_core.io.write_back.patch import File, NoPlace, TablePatch, Written
from pyhighlights_core.wording import quoted

_INDEXED = b"ARROW1"
_FINGERPRINT = re.compile(rb'("_fingerprint"\s*:\s*")\w*')

agree = parquet.agree


def lift(file: File, table: Table, rows: Sequence[int]) -> list[tuple[pa.Table, int]]:
    return parquet.rows_of(_read(file), rows)


def write(file: File, patches: Sequence[TablePatch]) -> Written:
    (patch,) = patches
    table, notes = parquet.patched(_read(file), patch, file.name)
    new = pa.ipc.new_file if file.data.startswith(_INDEXED) else pa.ipc.new_stream
    with new(data := io.BytesIO(), table.schema, options=pa.ipc.IpcWriteOptions(unify_dictionaries=True)) as writer:
        writer.write_table(table)
    return Written(data.getvalue(), notes)


def follow_in_saved_dataset(patches: Sequence[TablePatch], bundle: Bundle) -> None:
    """Gives each changed split a new fingerprint, or `map` would answer from its cache of the old rows.

    Raises `NoPlace` for a column or a class that the dataset's features lack.
    """
    states: dict[Trail, hashlib._Hash] = {}
    for patch in filter(None, patches):
        placement, state = patch.table.placement, str(PurePosixPath(patch.table.file).with_name("state.json"))
        if not isinstance(placement, Arrow) or not (trail := next(bundle.find(state), None)):
            continue
        for title in patch.added:
            raise NoPlace(f"a new column, {quoted(title)}")
        for title, classes in placement.classes.items():
            cells = patch.cells.get(title, {}).values()
            for name in {as_text(one) for cell in cells for one in as_list(cell) or [cell]} - {
                "",
                "[]",
                *classes.values(),
            }:
                raise NoPlace(f"a new class, {quoted(name)}")
        digest = states.setdefault(trail, hashlib.sha256(bundle.read(trail)))
        digest.update(repr((patch.cells, sorted(patch.removed), len(patch.appended))).encode())
    for trail, digest in states.items():
        data = _FINGERPRINT.sub(rb"\g<1>" + digest.hexdigest()[:16].encode(), bundle.read(trail))
        bundle.change(trail, Entry(trail[-1], data))


def _read(file: File) -> pa.Table:
    return (pa.ipc.open_file if file.data.startswith(_INDEXED) else pa.ipc.open_stream)(file.data).read_all()
