"""Every link here leads to this test's own server. Other addresses are only classified."""

import io
import ipaddress

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from moodtide import Analyzer, Post
from moodtide.cli.run import SAMPLE
from moodtide.inference.images import BadImage, as_photo, inline
from moodtide.inference.links import Fetcher, is_public
from tests.services.images import image_host

FORMATS = "JPEG", "PNG", "WEBP", "GIF", "AVIF"
OWN = "127.0.0.1/32"


def saved(image, kind):
    file = io.BytesIO()
    image.save(file, kind)
    return file.getvalue()


@pytest.fixture(scope="module")
def files():
    with Image.open(SAMPLE.parent / "images/sunset.jpg") as photo:
        return {f"/{kind}": saved(photo, kind) for kind in FORMATS} | {"/page": b"<html>"}


@pytest.fixture
def host(files):
    with image_host(files) as host:
        yield host


@pytest.fixture(scope="module")
def trusting():
    return Analyzer(image_networks=[OWN], image_timeout=3)


@pytest.mark.parametrize("kind", FORMATS)
def test_a_linked_image_gives_what_the_same_bytes_give(trusting, host, files, kind):
    linked = [Post(text=text, images=[f"{host.url}/to/{kind}"]) for text in ("So", "So")]
    expected = trusting.analyze(Post(text="So", images=[inline(files[f"/{kind}"])]))
    assert "image" in expected.sentiment.by
    assert trusting.analyze(linked) == [expected] * 2
    assert host.asked == [f"/to/{kind}", f"/{kind}"]


def test_a_bad_link_leaves_a_note_and_holds_up_no_other_post(trusting, host, monkeypatch):
    why = {"hang": "within 3 s", "drip": "within 3 s", "none": "HTTP 404"}
    why |= {"endless": "larger than", "loop": "too often", "page": "not an image"}
    monkeypatch.setattr("moodtide.schemas.limits.IMAGE_BYTES", 2**21)
    order, score = [], trusting.engine.score
    monkeypatch.setattr(
        trusting.engine, "score", lambda posts: order.append(posts[0].id) or score(posts)
    )
    posts = [Post(id=path, text="Lovely", images=[f"{host.url}/{path}"]) for path in why]
    *results, plain = trusting.analyze([*posts, Post(id="plain", text="Lovely")])
    for result in results:
        assert why[result.id] in result.notes[0]
        assert result.sentiment == plain.sentiment
    assert order.index("plain") < order.index("hang")


@pytest.mark.parametrize(
    "name", ["127.0.0.1", "localhost", "[::ffff:127.0.0.1]", "a@127.0.0.1", "2130706433"]
)
def test_by_default_no_link_reaches_this_machine(analyzer, host, name):
    result = analyzer.analyze(Post(text="a", images=[f"http://{name}:{host.server_port}/PNG"]))
    assert "cannot be fetched" in result.notes[0]
    assert host.asked == []


def test_each_redirect_is_checked_anew(host):
    allowed = [ipaddress.ip_network(OWN)]
    host.on_request = allowed.clear
    with pytest.raises(BadImage, match="not public"):
        Fetcher(allowed, 30, 1).start(f"{host.url}/to/PNG", as_photo).result()
    assert host.asked == ["/to/PNG"]


def test_addresses_are_classified():
    private = """0.0.0.0 10.1.2.3 100.64.0.1 127.9.9.9 169.254.0.1 172.16.0.1 192.0.0.9 192.168.1.1
        224.0.0.1 255.255.255.255 :: ::1 ::10.0.0.1 ::ffff:10.0.0.1 64:ff9b::a00:1 2002:a00:1::
        2001::1 fc00::1 fe80::1%1 fec0::1 ff0e::1"""
    public = "11.0.0.1 ::ffff:11.0.0.1 64:ff9b::b00:1 2600::1"
    assert list(filter(is_public, f"{private} {public}".split())) == public.split()


def test_no_images_fetches_nothing(host):
    post = Post(text="a :b:", images=[f"{host.url}/PNG"], custom_emoji={"b": f"{host.url}/PNG"})
    assert Analyzer(images=False, image_networks=[OWN]).analyze(post).status == "ok"
    assert host.asked == []


def test_a_custom_emoji_is_read_by_its_picture_and_not_its_name(trusting, missing):
    try:
        font = ImageFont.truetype("NotoColorEmoji.ttf", 109)
    except OSError:
        missing(
            "The emoji font is not installed; on Debian: apt-get install fonts-noto-color-emoji"
        )
    files, table, negative = {}, trusting.bundle.emoji, []
    for number, emoji in enumerate("😡😍"):
        picture = Image.new("RGBA", (200, 200))
        ImageDraw.Draw(picture).text((20, 20), emoji, font=font, embedded_color=True)
        files[f"/{number}"] = saved(picture, "PNG")
    with image_host(files) as host:
        for number, emoji in enumerate("😡😍"):
            one, other = (
                Post(text=f"Monday :{name}:", custom_emoji={name: f"{host.url}/{number}"})
                for name in ("awful", "wonderful")
            )
            assert trusting.analyze(one) == trusting.analyze(other)
            negative.append(trusting.analyze(one).sentiment.by["emoji"].scores["negative"])
            (code,) = trusting.prepare(one).glyphs
            distances = np.linalg.norm(table.rows[:, : len(code)] - code, axis=1)
            assert table.index[emoji] in np.argsort(distances)[:10]
    assert negative[0] > negative[1]
