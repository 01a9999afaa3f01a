"""`analyze` beside its peers. Usage: make bench CORPORA=folder"""

import statistics
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.common import Timing, command, tweets, with_photos, write_posts
from benchmarks.peak import peak_rate, work_per_post
from benchmarks.peer import Peer, pipelines_rate, resnet_rate
from moodtide import Analyzer

POSTS, PICTURED = 10_000, 3000


def report(what: str, rate: float, peer: float, timing: Timing | None = None) -> None:
    more = f"{timing.first_output:.1f} | {timing.megabytes:.0f}" if timing else "|"
    print(f"| {what} | {rate:.1f} | {rate / peer:.1f} | {more} |", flush=True)


def main(corpora: Path, scratch: Path) -> None:
    texts = tweets(corpora, "sentiment", POSTS)
    plain = write_posts(scratch / "plain.jsonl", [{"text": text} for text in texts])
    pictured = write_posts(
        scratch / "photos.jsonl", with_photos(corpora, texts[:PICTURED], scratch)
    )
    peer = Peer(texts[-128:])
    command("analyze", "--text", "A first start compiles the libraries")

    # The peers run before and after, to even out drift.
    before = peer.rate(texts[0::40]), resnet_rate(60)
    on_text, on_photos = command("analyze", plain), command("analyze", pictured)
    after = peer.rate(texts[1::40]), resnet_rate(60)
    tuned, resnet = map(statistics.harmonic_mean, zip(before, after, strict=True))
    both, rate = 1 / (1 / tuned + 1 / resnet), POSTS / on_text.seconds
    print(
        "| What | Posts a second | Times its peer | First result, s | Peak MB |"
        + "\n|---"
        + "|---" * 4
        + "|"
    )
    report(f"The tuned peer, batches of {peer.setup[2]}", tuned, tuned)
    report(f"`analyze`, {POSTS:,} tweets", rate, tuned, on_text)
    report("The tuned peer and ResNet-50", both, both)
    report(f"`analyze`, {PICTURED:,} with a photo", PICTURED / on_photos.seconds, both, on_photos)
    del peer

    analyzer, waits = Analyzer(), []
    for text in texts[:500]:
        started = time.perf_counter()
        analyzer.analyze(text)
        waits.append(time.perf_counter() - started)
    short = [wait for wait, text in zip(waits, texts, strict=False) if len(text) <= 70]
    print(
        f"\nOne tweet a call: median {statistics.median(waits) * 1000:.1f} ms, and "
        f"{statistics.median(short) * 1000:.1f} ms for those of up to 70 characters."
    )
    work, peak = work_per_post(analyzer, texts) * rate, peak_rate()
    print(f"int8 work: {work / 1e9:.0f} of {peak / 1e9:.0f} billion a second, {work / peak:.0%}.")
    untuned = pipelines_rate(texts[2::250])
    print(f"Four transformers pipelines: {untuned:.1f} a second, so {rate / untuned:.0f} times.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1]), Path(folder))
