import base64
import io
import os

import numpy as np
import pytest
from PIL import Image

from moodtide import Analyzer, Post
from moodtide.inference.images import BadImage, load_image


def inline(image, form="PNG", cut=None, **options):
    file = io.BytesIO()
    image.save(file, form, **options)
    return "data:image/x;base64," + base64.b64encode(file.getvalue()[:cut]).decode()


def scene():
    image = Image.new("RGB", (300, 200), (200, 30, 30))
    image.paste((255, 255, 255), (0, 0, 100, 200))
    image.paste((20, 20, 160), (200, 0, 300, 80))
    return image


def see_through():
    image = scene().convert("RGBA")
    image.paste((0, 0, 0, 0), (0, 0, 100, 200))
    return image


def rotated():
    exif = Image.Exif()
    exif[0x0112] = 6
    return inline(scene().rotate(90, expand=True), "JPEG", exif=exif)


def animated(form):
    frames = [scene(), scene().point(lambda level: level - 1)]
    return inline(Image.new("RGB", (300, 200)), form, save_all=True, append_images=frames)


def deep_grey():
    return inline(Image.fromarray(np.asarray(scene().convert("L")).astype(np.uint16) * 257))


LOOKS = {
    **{form: (inline(scene(), form), "RGB") for form in ("JPEG", "WEBP", "GIF", "AVIF", "BMP")},
    "grey": (inline(scene().convert("L")), "L"),
    "16-bit grey": (deep_grey(), "L"),
    "CMYK": (inline(scene().convert("CMYK"), "JPEG"), "RGB"),
    "palette": (inline(scene().quantize(8)), "RGB"),
    "transparent": (inline(see_through()), "RGB"),
    "transparent palette": (inline(see_through().quantize(8)), "RGB"),
    "EXIF-rotated": (rotated(), "RGB"),
    **{f"animated {form}": (animated(form), "RGB") for form in ("GIF", "WEBP", "PNG")},
}


@pytest.mark.parametrize("look", LOOKS)
def test_the_model_sees_what_a_person_sees(look):
    reference, mode = LOOKS[look]
    expected = np.asarray(scene().convert(mode).convert("RGB").resize((224, 224)), float)
    assert np.abs(load_image(reference, None) - expected).mean() < 4


BAD = {
    "cut off": (inline(Image.effect_noise((200, 200), 60), "JPEG", cut=4000), "truncated"),
    "huge": (inline(Image.new("1", (8000, 8000))), "pixels"),
    "bomb": (inline(Image.new("1", (20_000, 10_000))), "pixels"),
    "not an image": ("data:image/png;base64,aGVsbG8=", "not an image"),
    "not base64": ("data:image/png;base64,a", "cannot be read"),
    "missing": ("images/none.jpg", "no such file"),
    "link": ("file:///a.jpg", "only http"),
    "outside": ("../../../README.md", "outside"),
}


@pytest.mark.parametrize("fault", BAD)
def test_a_bad_image_leaves_the_text_result_and_a_note(analyzer, fault):
    reference, reason = BAD[fault]
    result = analyzer.analyze({"text": "What a lovely day", "images": [reference]})
    assert reason in result.notes[0]
    assert result.model_copy(update={"notes": []}) == analyzer.analyze("What a lovely day")


def test_a_good_image_counts_beside_a_bad_one(analyzer):
    result = analyzer.analyze({"images": ["none.jpg", inline(scene())]})
    assert result.notes == ["image 1 was left out: there is no such file"]
    assert result.sentiment == analyzer.analyze({"images": [inline(scene())]}).sentiment
    assert list(result.sentiment.by) == ["image"]


def test_a_post_of_one_bad_image_is_empty(analyzer):
    assert analyzer.analyze({"images": ["none.jpg"]}).status == "empty"


def test_every_image_counts_in_any_order(analyzer, sample):
    images = next(post.images for post in sample if len(post.images) > 1)
    both, swapped, one = analyzer.analyze(
        {"images": each} for each in (images, images[::-1], images[:1])
    )
    assert both.sentiment.scores == pytest.approx(swapped.sentiment.scores, abs=2e-4)
    assert both.sentiment.scores != one.sentiment.scores


def test_string_paths_stay_in_the_root(tmp_path):
    root, outside = tmp_path / "root", tmp_path / "outside.png"
    root.mkdir()
    scene().save(outside)
    scene().save(root / "in.png")
    (root / "link.png").symlink_to(outside)
    os.mkfifo(root / "pipe.png")
    assert np.array_equal(load_image("in.png", root), load_image(outside, root))
    for reference in str(outside), "../outside.png", "link.png", "pipe.png":
        with pytest.raises(BadImage, match=r"outside|no such file"):
            load_image(reference, root)
    with pytest.raises(BadImage, match="no image root"):
        load_image(str(outside), None)


def test_no_images():
    result = Analyzer(images=False).analyze(Post(text="nice", images=[inline(scene())]))
    assert list(result.sentiment.by) == ["text"]
    assert result.notes == ["images were left out, as asked"]
