import csv
import io
from datetime import UTC, datetime, timedelta, timezone

import openpyxl
import pyarrow
import pyarrow.parquet
import pytest
import xlsxwriter

from moodtide.schemas.errors import SourceError
from moodtide.schemas.post import Post
from moodtide.schemas.times import Clock
from moodtide.stream.columns import Layout
from tests.stream.readers.reading import read

HEADER = ["Tweet ID", "Date", "User", "Content"]
ROWS = [
    ["1234567890123456789", datetime(2027, 1, 2, 9, 30), "ann", 'Good; "really",\ngood'],
    ["007", datetime(2027, 1, 31, 15, 5), "bob", "这个手机的电池太差了，再也不买了"],
    ["3", datetime(2027, 2, 1, 0, 0), "cy", "=1+1"],
]
CLEAN = [Post(id=id_, created_at=at, author=who, text=text) for id_, at, who, text in ROWS]


def as_csv(rows=ROWS, separator=",", spelling="%Y-%m-%dT%H:%M:%SZ", header=HEADER):
    file = io.StringIO()
    cells = [[f"{c:{spelling}}" if isinstance(c, datetime) else c for c in row] for row in rows]
    csv.writer(file, delimiter=separator).writerows([header, *cells])
    return file.getvalue()


@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gb18030"])
@pytest.mark.parametrize("above", ["", "Tweets\r\nExported on Monday, by me\r\n\r\n", "sep=;\r\n"])
def test_a_table_however_saved(separator, encoding, above):
    text = above + as_csv([[], *ROWS[:2], [""] * 4, HEADER, ROWS[2]], separator)
    assert read(text.encode(encoding)) == read(text.encode(encoding), "a.CSV") == CLEAN


@pytest.mark.parametrize(
    "spelling",
    [
        "%d/%m/%Y %H:%M",
        "%m/%d/%y %I:%M %p",
        "%d.%m.%Y %H:%M:%S",
        "%Y/%m/%d %H:%M",
        "%Y年%m月%d日 %H:%M",
        "%d %b %Y %H:%M",
    ],
)
def test_dates_however_spelt(spelling):
    assert read(as_csv(spelling=spelling).encode()) == CLEAN


def test_a_date_that_no_other_settles_gets_a_message():
    data = as_csv(ROWS[::2], spelling="%d/%m/%Y %H:%M").encode()
    with pytest.raises(SourceError, match=r"line 2: 02/01/2027 09:30 .*--date-order"):
        read(data)
    assert read(data, layout=Layout(clock=Clock(day_first=True))) == CLEAN[::2]


def test_a_zone_a_day_number_and_a_column_for_the_clock():
    china = Layout(clock=Clock(timezone(timedelta(hours=8))))
    for table in b"date,time,text\n2027-01-02,17:30,a", b"date,text\n46389.72916667,a":
        assert read(table, layout=china)[0].created_at == datetime(2027, 1, 2, 9, 30, tzinfo=UTC)


def test_western_excel():
    text = "id;text\r\n1;The café isn’t open\r\n2;Très bien, 5 €\r\n"
    assert read(text.encode("cp1252"), "a.csv") == read(text.encode(), "a.csv")


def test_columns_that_are_not_found_are_listed():
    data = b"Ref;What they said\n1;hi\n"
    with pytest.raises(SourceError, match=r"'Ref', 'What they said'.*--text-column"):
        read(data, "a.csv")
    with pytest.raises(SourceError, match="several could be"):
        read(b"body,message\na,b\n", "a.csv")
    chosen = Layout((("text", "what they said"), ("id", "Ref")))
    assert read(data, layout=chosen) == [Post(id="1", text="hi")]


def test_ids_that_a_spreadsheet_rounded_lose_no_row(caplog):
    posts = read(b'id,text\n1.23457E+18,a\n1.23457E+18,b\n17.0,c\n"=""007""",d\n')
    assert (len({post.id for post in posts}), posts[2].id, posts[3].id) == (4, "17", "007")
    assert caplog.text.count("rounded") == 1
    assert len({post.id for post in read(b"post_id,comment\n1,a\n1,b\n")}) == 2


def test_a_broken_row_costs_only_itself():
    events = read(b'id,text\n1,"open\n2,fine\n3,too,many\n4,"also fine"\n5,"cut', "a.csv")
    assert [getattr(each, "text", None) or each.line for each in events] == [
        2,
        "fine",
        4,
        "also fine",
        6,
    ]
    assert [post.text for post in read(b'id\ttext\n1\t"Wow" he said\n2\tb\n')] == [
        '"Wow" he said',
        "b",
    ]
    assert read(b"Text\nwell, yes\n", "a.csv")[0].text == "well, yes"
    assert read(b'id, text\n1, "well, yes"\n') == [Post(id="1", text="well, yes")]
    assert "not a time" in read(b"date,text\nyesterday,a\n")[0].reason


def test_lists_in_a_cell():
    (post,) = read(
        b'text,images,targets\na,"https://a.example/w_1,h_2.jpg, http://b.example/b",x;y z'
    )
    assert post.images == ["https://a.example/w_1,h_2.jpg", "http://b.example/b"]
    assert post.targets == ["x", "y z"]


def test_a_workbook_as_excel_lays_it_out():
    file = io.BytesIO()
    with xlsxwriter.Workbook(
        file, {"strings_to_formulas": False, "default_date_format": "d/m/yy"}
    ) as book:
        book.add_worksheet("About").write_row(0, 0, ["Made on", "Monday"])
        for rows in ROWS[:1], ROWS[1:]:
            sheet = book.add_worksheet()
            for number, row in enumerate([["Tweets"], [], HEADER, [], *rows]):
                sheet.write_row(number, 1, row)
    assert read(file.getvalue()) == CLEAN


def test_a_number_in_a_workbook_is_text_or_an_id():
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in ["id", "text"], [123456789012345, 666]:
        book.active.append(row)
    book.save(file)
    assert read(file.getvalue()) == [Post(id="123456789012345", text="666")]


def test_parquet():
    columns, file = dict(zip(HEADER, zip(*ROWS, strict=True), strict=True)), io.BytesIO()
    columns["Date"] = pyarrow.array(columns["Date"], pyarrow.timestamp("ns"))
    columns["Tweet ID"] = list(map(int, columns["Tweet ID"]))
    pyarrow.parquet.write_table(pyarrow.table(columns), file)
    assert read(file.getvalue()) == [
        post.model_copy(update={"id": str(int(post.id))}) for post in CLEAN
    ]
