"""Excel workbooks and Parquet files."""

import logging
import struct
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, islice
from typing import IO, Any
from xml.etree.ElementTree import iterparse

from moodtide.schemas.errors import SourceError
from moodtide.schemas.events import Entry
from moodtide.stream.columns import Layout
from moodtide.stream.readers import tables
from moodtide.stream.readers.tables import Row

log = logging.getLogger(__name__)
_SPACE = "{http://schemas.openxmlformats.org/spreadsheetml/2006/main}"


@contextmanager
def _damage(name: str, kind: str) -> Iterator[None]:
    try:
        yield
    except SourceError:
        raise
    except Exception as error:  # on damaged data, these libraries raise many kinds
        raise SourceError(f"{name} is damaged, or is no {kind} file: {error}") from error


def xlsx(file: IO[bytes], name: str, layout: Layout) -> Iterator[Entry]:
    """Every visible sheet that has a column of text."""
    from openpyxl.reader.excel import ExcelReader

    warnings.filterwarnings("ignore", module="openpyxl")  # of styles, which are not read
    with _damage(name, "xlsx"), tempfile.TemporaryFile() as texts, tempfile.TemporaryFile() as ends:
        reader: Any = ExcelReader(file, read_only=True, data_only=True, keep_links=False)
        reader.read_strings = lambda: setattr(
            reader, "shared_strings", _Strings(reader, texts, ends)
        )
        reader.read()
        sheets = []
        for sheet in (each for each in reader.wb.worksheets if each.sheet_state == "visible"):
            rows = _rows(reader, sheet)
            if top := list(islice(rows, tables.TITLE_ROWS)):
                has_text = max(tables.fit(row.cells, layout) for row in top)[0]
                sheets.append((has_text, f"{name}, sheet {sheet.title}", chain(top, rows)))
        for at, (has_text, title, all_rows) in enumerate(sheets):
            if has_text or not (at or any(each[0] for each in sheets)):
                yield from tables.read(all_rows, title, layout)
            else:
                log.warning("%s has no column of text, and is passed over.", title)


def _rows(reader: Any, sheet: Any) -> Iterator[Row]:
    """openpyxl's own loop keeps a trace of every row that it has passed."""
    from openpyxl.worksheet._reader import WorkSheetParser

    book = reader.wb
    formats = book.epoch, book._date_formats, book._timedelta_formats
    parser = WorkSheetParser(None, reader.shared_strings, True, *formats)
    for node in _children(sheet._get_source(), "sheetData", "row"):
        number, cells = parser.parse_row(node)
        parser.row_dimensions.clear()
        values = {cell["column"]: cell["value"] for cell in cells}
        yield Row(number, [values.get(at + 1) for at in range(max(values, default=0))])


def _children(source: IO[bytes], parent: str, child: str) -> Iterator[Any]:
    """Each is let go of as soon as it has been read."""
    nodes, parent, child = iterparse(source, ("start", "end")), _SPACE + parent, _SPACE + child
    holder = next((node for _, node in nodes if node.tag == parent), None)
    for event, node in nodes:
        if holder is not None and event == "end" and node.tag == child:
            yield node
            holder.clear()


class _Strings:
    """A workbook keeps all its text in one list. openpyxl would hold that in memory."""

    def __init__(self, reader: Any, texts: IO[bytes], ends: IO[bytes]) -> None:
        from openpyxl.utils.escape import unescape
        from openpyxl.xml.constants import SHARED_STRINGS

        self._texts, self._ends = texts, ends
        ends.write(struct.pack("q", 0))
        if part := reader.package.find(SHARED_STRINGS):
            for node in _children(reader.archive.open(part.PartName[1:]), "sst", "si"):
                runs = node.findall(f"{_SPACE}t") or node.findall(f"{_SPACE}r/{_SPACE}t")
                text = unescape("".join(run.text or "" for run in runs))
                texts.write(text.replace("\r\n", "\n").encode(errors="replace"))
                ends.write(struct.pack("q", texts.tell()))

    def __getitem__(self, index: int) -> str:
        self._ends.seek(8 * index)
        start, end = struct.unpack("2q", self._ends.read(16))
        self._texts.seek(start)
        return self._texts.read(end - start).decode()


def parquet(file: IO[bytes], name: str, layout: Layout) -> Iterator[Entry]:
    import pyarrow
    import pyarrow.parquet

    def plain(column: Any) -> Any:
        if pyarrow.types.is_timestamp(column.type):  # a datetime has no nanoseconds
            column = column.cast(pyarrow.timestamp("us", column.type.tz), safe=False)
        return column.to_pylist()

    with _damage(name, "Parquet"):
        table = pyarrow.parquet.ParquetFile(file, buffer_size=2**20, pre_buffer=False)
        names = table.schema_arrow.names
        batches = table.iter_batches(500, use_threads=False)
        rows = (cells for each in batches for cells in zip(*map(plain, each.columns), strict=True))
        numbered = (
            (Row(*each), dict(zip(names, each[1], strict=True))) for each in enumerate(rows, 1)
        )
        yield from tables.records(numbered, names, name, layout)
