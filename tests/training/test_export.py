import json
import shutil

import numpy as np
import pytest

from moodtide import Analyzer, Post
from moodtide.inference.engine import LocalEngine
from moodtide.training import onnx_files, stages

TEXTS = "I love it", "I hate it", "We meet at noon", "这家店太差了", "so good " * 100


@pytest.fixture(scope="module")
def without_fixed_ranges(analyzer, tmp_path_factory):
    """A bundle as version 0.2 wrote them."""
    folder = shutil.copytree(analyzer.bundle.folder, tmp_path_factory.mktemp("old") / "bundle")
    encoder = stages.restore(analyzer.bundle).text_encoder
    onnx_files.save(onnx_files.in_int8(encoder), folder / "text_encoder.onnx")
    manifest = json.loads((folder / "manifest.json").read_text())
    manifest.pop("fixed_ranges", None)
    (folder / "manifest.json").write_text(json.dumps(manifest))
    return folder


def scores(results):
    return np.array([list(each.sentiment.scores.values()) for each in results])


def test_without_fixed_ranges_a_result_still_does_not_depend_on_its_batch(without_fixed_ranges):
    together, alone = (Analyzer(without_fixed_ranges, threads=1) for _ in range(2))
    assert together.analyze(TEXTS) == list(map(alone.analyze, TEXTS))


@pytest.mark.parametrize("half", [False, True])
def test_fixed_ranges_change_little(analyzer, without_fixed_ranges, half):
    other = Analyzer(without_fixed_ranges)
    results = LocalEngine(other.bundle, half=half).score(
        [other.prepare(Post(text=t)) for t in TEXTS]
    )
    assert scores(results) == pytest.approx(scores(analyzer.analyze(TEXTS)), abs=0.08)
