"""Speed and memory of each interface, beside the tuned peer. Usage: make bench CORPORA=folder"""

import statistics
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.common import Timing, command, tweets, write_posts
from benchmarks.peer import Peer
from moodtide import Analyzer
from moodtide.training.corpora.sentiment import ewect

POSTS = 5000
PEER_MODEL = Path(__file__).parents[1] / "build/peer.onnx"


def main(corpora: Path, scratch: Path) -> None:
    def file(name: str, posts: list[dict[str, object]]) -> Path:
        return write_posts(scratch / name, posts)

    texts = tweets(corpora, "sentiment", POSTS)
    english = file("english.jsonl", [{"text": text} for text in texts])
    PEER_MODEL.parent.mkdir(exist_ok=True)
    peer = Peer(PEER_MODEL, texts[-160:])

    # The peer runs before and after, on a tenth of the posts each time, to even out drift.
    before = peer.rate(texts[0::10])
    ours = command("analyze", english)
    peer_rate = statistics.harmonic_mean([before, peer.rate(texts[1::10])])
    print(
        "| What | Posts a second | Times the peer | First result, s | Peak MB |\n"
        + "|---" * 5
        + "|"
    )
    print(f"| The tuned peer, batches of {peer.setup[2]} | {peer_rate:.1f} | 1 | | |")
    del peer

    def report(what: str, count: int, timing: Timing, compare: bool = True) -> None:
        rate = count / timing.seconds
        ratio = f"{rate / peer_rate:.1f}" if compare else ""
        first = f"{timing.first_output:.1f}" if timing.first_output else ""
        print(f"| {what} | {rate:.0f} | {ratio} | {first} | {timing.megabytes:.0f} |", flush=True)

    report("`analyze`, 5,000 tweets", POSTS, ours)
    report(
        "`run` into SQLite, the same tweets",
        POSTS,
        command("run", english, "--db", scratch / "a.db"),
    )
    report("`export` of those", POSTS, command("export", "--db", scratch / "a.db"), False)
    weibo = [row.text for row in ewect(corpora, "usual").test[:1500]]
    photos = sorted(path.name for path in (corpora / "full_size_images").iterdir()) * 5
    for what, posts in (
        ("1,500 Weibo posts", [{"text": text} for text in weibo]),
        ("50 posts of 40 tweets each", [{"text": " ".join(texts[at::125])} for at in range(50)]),
        (
            "450 tweets with a full-size photo",
            [{"text": text, "images": [photo]} for text, photo in zip(texts, photos, strict=False)],
        ),
    ):
        timing = command(
            "analyze", file("other.jsonl", posts), "--image-root", corpora / "full_size_images"
        )
        report(f"`analyze`, {what}", len(posts), timing, False)

    analyzer, waits = Analyzer(), []
    for text in texts[:300]:
        started = time.perf_counter()
        analyzer.analyze(text)
        waits.append(time.perf_counter() - started)
    what = f"`Analyzer`, one tweet a call (median {statistics.median(waits) * 1000:.1f} ms)"
    print(f"| {what} | {len(waits) / sum(waits):.0f} | | | |", flush=True)

    many = texts + tweets(corpora, "emoji", 9 * POSTS)
    report(
        "`analyze`, 50,000 tweets",
        len(many),
        command("analyze", file("many.jsonl", [{"text": text} for text in many])),
        False,
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1]), Path(folder))
