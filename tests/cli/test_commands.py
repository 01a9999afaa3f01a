import csv
import gzip
import io
import json
import subprocess
import time

import pytest

from moodtide.cli.run import SAMPLE
from moodtide.store import Store
from tests.services.process import MOODTIDE

MIXED = """{"id": "a", "text": "I love it"}
{"id": "b", "text": "broken
{"id": "c", "text": ""}

{"id": "d", "text": "La batería de este teléfono es horrible"}
{"id": "e", "text": "太差了", "images": ["none.jpg"]}
"""
SUMMARY = "2 ok, 1 empty, 1 unsupported_language, 1 rejected"


def rows(output):
    return [json.loads(line) for line in output.split("\n") if line]


def test_analyze_gives_what_python_gives(moodtide, analysed):
    out, _ = moodtide("analyze", SAMPLE, "--threads", 1)
    assert rows(out) == [result.model_dump() for _, result in analysed]


def test_analyze_goes_on_past_a_bad_record(moodtide):
    out, err = moodtide("analyze", "-", stdin=MIXED.encode(), PYTHONIOENCODING="ascii")
    results = rows(out)
    assert [row["status"] for row in results] == [
        "ok",
        "rejected",
        "empty",
        "unsupported_language",
        "ok",
    ]
    assert results[1]["notes"][0].startswith("line 2: not valid JSON")
    assert SUMMARY in err


def test_analyze_answers_a_pipe_that_is_still_open():
    command = [*MOODTIDE, "analyze", "-"]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0
    ) as process:
        for text, label in (b"I love it\n", "positive"), (b"I hate it\n", "negative"):
            process.stdin.write(text)
            assert json.loads(process.stdout.readline())["sentiment"]["label"] == label


def test_the_table_shows_text_as_text(moodtide):
    out, _ = moodtide(
        "analyze", "--text", "[bold]I love it[/x] \x1b[2J", MOODTIDE_OUTPUT="table", COLUMNS="160"
    )
    assert "[bold]I love it[/x]" in out
    assert "positive" in out
    assert "\x1b" not in out


def test_run_then_export(moodtide, db, tmp_path):
    (tmp_path / "in.jsonl").write_text(MIXED, "utf-8")
    assert SUMMARY in moodtide("run", "in.jsonl", "--db", db)[1]
    assert f"{SUMMARY}. 3 were already stored" in moodtide("run", "in.jsonl", MOODTIDE_DB=db)[1]
    exported = rows(moodtide("export", "--db", db)[0])
    analysed = [row for row in rows(moodtide("analyze", "in.jsonl")[0]) if row["id"]]
    assert [{name: row[name] for name in analysed[0]} for row in exported] == analysed
    assert exported[0]["text"] == "I love it"
    (bad,) = rows(moodtide("export", "--db", db, "--rejected")[0])
    assert (bad["line"], bad["record"]) == (2, '{"id": "b", "text": "broken')


def test_a_killed_run_is_finished_by_the_next(moodtide, db, tmp_path, sample):
    texts = [" ".join(post.text.split()) for post in sample if post.text] * 3
    (tmp_path / "in.txt").write_text("\n".join(texts), "utf-8")
    with Store(db) as store:
        with subprocess.Popen([*MOODTIDE, "run", tmp_path / "in.txt", "--db", db]) as process:
            while process.poll() is None and not list(store.results()):
                time.sleep(0.02)
            process.kill()
        before = len(list(store.results()))
        assert 0 < before < len(texts)
        assert f"{before} were already stored" in moodtide("run", "in.txt", "--db", db)[1]
        assert [post.text for post, _ in store.results()] == texts


def test_csv_keeps_text_and_long_ids_as_text(moodtide):
    posts = [
        {"id": 1234567890123456789, "text": "=1+1", "author": "@a"},
        {"id": "007", "text": '好;=2, "吃"\n极了'},
        {"id": "17", "text": ""},
    ]
    moodtide("run", "-", stdin="\n".join(map(json.dumps, posts)).encode())
    out, _ = moodtide("export", "--format", "csv")
    assert out.startswith("\ufeff")
    table = list(csv.DictReader(io.StringIO(out[1:], newline="")))
    assert [row["id"] for row in table] == ["'1234567890123456789", "'007", "17"]
    assert [row["text"] for row in table] == ["'=1+1", posts[1]["text"], ""]
    assert table[0]["author"] == "'@a"
    assert rows(moodtide("export")[0])[0]["id"] == "1234567890123456789"


def test_analyze_keeps_the_users_columns(moodtide, tmp_path):
    table = (
        "id;text;sentiment;price;day\n1234567890123456789;=Love it;mine;-1,5;2027-01-02\n;a;b;c;d;e"
    )
    out, _ = moodtide("analyze", "-", "--output", "csv", stdin=table.encode())
    good, bad = csv.DictReader(io.StringIO(out[1:]))
    own = ["'1234567890123456789", "'=Love it", "mine", "-1,5", "2027-01-02"]
    assert list(good.values())[:6] == [*own, "ok"]
    assert (good["moodtide_sentiment"], bad["status"]) == ("positive", "rejected")


def test_a_folder_is_read_whole_and_each_file_keeps_to_its_own_images(moodtide, tmp_path):
    (tmp_path / "in/sub").mkdir(parents=True)
    for name, content in {
        "a.png": (SAMPLE.parent / "images/chart.png").read_bytes(),
        "a.csv": b"text,image\none,a.png",
        "README.txt": b"no post",
        "broken.xlsx": b"PK\3\4",
        "sub/b.jsonl.gz": gzip.compress(b'{"text": "two", "images": "../a.png"}'),
    }.items():
        (tmp_path / "in" / name).write_bytes(content)
    assert "2 ok, 0 empty, 0 unsupported_language, 1 rejected" in moodtide("run", "in")[1]
    one, two = rows(moodtide("export")[0])
    assert "image" in one["sentiment"]["by"]
    assert "outside" in two["notes"][0]


def test_a_csv_export_reads_back_as_the_same_posts(moodtide):
    posts = [{"id": "1234567890123456789", "platform": "x", "text": "@a I love it"}]
    moodtide("run", "-", stdin=json.dumps(posts).encode())
    table, before = moodtide("export", "--format", "csv")[0], moodtide("export")[0]
    moodtide("run", "-", stdin=table.encode())
    assert moodtide("export")[0] == before
    assert (
        "1 replaced a stored post"
        in moodtide("run", "-", stdin=table.replace("love", "hate").encode())[1]
    )


def test_topics_and_pruning(moodtide):
    old = {"id": "old", "text": "Acme lost my bag", "created_at": "2020-01-01"}
    moodtide("run", "-", stdin=f"{json.dumps(old)}\n{MIXED}".encode())
    assert "1 posts so far" in moodtide("topics", "add", "acme", "acme OR 艾可米")[1]
    assert "Remove it first" in moodtide("topics", "add", "Acme", "air", ok=False)[1]
    moodtide("run", "-", stdin="艾可米太差了".encode())
    assert "Dropped 1 posts" in moodtide("prune", "--older-than", "90d")[1]
    assert moodtide("topics", "list")[0] == "acme\t2\tacme OR 艾可米\n"
    (row,) = rows(moodtide("export", "--topic", "acme")[0])
    assert [(a["term"], a["kind"], a["label"]) for a in row["aspects"]] == [
        ("艾可米", "target", "negative")
    ]
    moodtide("topics", "remove", "acme")
    assert "no topic" in moodtide("export", "--topic", "acme", ok=False)[1]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["analyze"], "--text"),
        (["analyze", "none.txt"], "none.txt cannot be read"),
        (["analyze", "--text", "hi", "--models", "."], "not a bundle"),
        (["analyze", SAMPLE, "--encoding", "klingon"], "not a text encoding"),
        (["run", SAMPLE, "--db", "mysql://127.0.0.1/a"], "SQLite or Postgres"),
        (["run", SAMPLE, "--db", "no/such/folder.db"], "unable to open"),
        (["export"], "no database"),
        (["topics", "add", "a", "(acme OR air"], "never closed.\n  (acme OR air\n  ^"),
        (["prune", "--older-than", "3m"], "90d"),
    ],
)
def test_a_mistake_gets_a_message(moodtide, tmp_path, arguments, message):
    assert message in moodtide(*arguments, ok=False)[1]
    assert not list(tmp_path.iterdir())
