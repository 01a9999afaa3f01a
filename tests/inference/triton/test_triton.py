import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import tritonclient.grpc as grpc

from moodtide import Analyzer, Post
from moodtide.cli.run import SAMPLE
from moodtide.inference.engine import LocalEngine
from moodtide.schemas.errors import BundleError, MoodtideError
from tests.services.process import eventually, free_port

TEXT = "Love the camera but the battery is a joke"
PHOTO = min(SAMPLE.parent.rglob("*.png"))


def infer(triton, model, **inputs):
    """As a program without Moodtide would."""
    tensors = [
        grpc.InferInput(name, np.shape(rows), "BYTES").set_data_from_numpy(np.array(rows, object))
        for name, rows in inputs.items()
    ]
    with grpc.InferenceServerClient(triton.address) as client:
        return list(map(json.loads, client.infer(model, tensors).as_numpy("result")[:, 0]))


def runs(triton):
    with grpc.InferenceServerClient(triton.address) as client:
        (stats,) = client.get_inference_statistics("networks").model_stats
    return np.array([stats.inference_count, stats.execution_count])


def test_both_engines_give_the_same_results(triton, analyzer, analysed):
    remote = Analyzer(triton=triton.address, image_root=SAMPLE.parent)
    assert remote.analyze(post for post, _ in analysed) == [result for _, result in analysed]
    odd = [
        *("", "🙄", "a\0b \ud800", "Das ist wirklich ein sehr schlechtes Essen", {"id": []}),
        {"text": f"{TEXT}. " * 200, "targets": ["battery", "absent"]},
        {"text": "太差了//@某人:屏幕很好[哈哈]", "targets": ["屏幕"]},
        {"images": [PHOTO, PHOTO, "missing.png"]},
    ]
    assert remote.analyze(odd) == analyzer.analyze(odd)


def test_one_request_gives_all_five_from_one_pass(triton, analyzer):
    before = runs(triton)
    given = infer(
        triton, "moodtide", text=[[TEXT]], images=[[PHOTO.read_bytes()]], targets=[["joke"]]
    )
    assert given == [
        analyzer.analyze(Post(text=TEXT, images=[PHOTO], targets=["joke"])).model_dump()
    ]
    assert list(runs(triton) - before) == [1, 1]


@pytest.mark.parametrize(
    ("model", "fields"),
    [("eifep", {"emoji", "emotions"}), ("mirm", {"sarcasm"}), ("rebert", {"aspects"})],
)
def test_a_model_answers_by_name(triton, analyzer, model, fields):
    texts = TEXT, "屏幕很漂亮，但是电池太差了"
    fields = fields | {"id", "status", "lang", "model_version", "notes"}
    assert infer(triton, model, text=[[text] for text in texts]) == [
        each.model_dump(include=fields) for each in analyzer.analyze(texts)
    ]


@pytest.mark.parametrize(("model", "reads"), [("cae_emo", "emoji"), ("tai_cnn", "image")])
def test_each_sentiment_model_reads_its_own_inputs(triton, model, reads):
    (given,) = infer(triton, model, text=[[f"{TEXT} 😡"]], images=[[PHOTO.read_bytes()]])
    assert given["sentiment"]["by"].keys() == {"text", reads}


def test_requests_are_batched(triton):
    before = runs(triton)
    with ThreadPoolExecutor(16) as pool:
        list(pool.map(lambda _: infer(triton, "mirm", text=[[TEXT * 9]]), range(48)))
    posts, executions = runs(triton) - before
    assert executions < posts == 48


def test_a_bad_row_is_refused_by_number(triton):
    with pytest.raises(grpc.InferenceServerException, match="row 1: text"):
        infer(triton, "moodtide", text=[["Fine"], ["x" * 100_001]])


def test_a_server_with_another_tokenizer_is_refused(triton, analyzer, tmp_path):
    other = shutil.copytree(analyzer.bundle.folder, tmp_path / "other")
    analyzer.bundle.tokenizer.save(str(other / "tokenizer.json"), pretty=True)
    with pytest.raises(BundleError, match="another normaliser or tokenizer"):
        Analyzer(other, triton=triton.address)


def test_a_server_that_is_down_is_named():
    address = f"127.0.0.1:{free_port()}"
    with pytest.raises(MoodtideError, match=address):
        Analyzer(triton=address)


def test_it_names_its_device_and_keeps_to_loopback(triton, moodtide):
    assert "on the CPU in int8" in triton.log
    sockets = [each for process in triton.family for each in process.net_connections()]
    hosts = {each.laddr.ip.removeprefix("::ffff:") for each in sockets if each.status == "LISTEN"}
    assert hosts == {"127.0.0.1"}
    port = triton.address.split(":")[1]
    assert "cannot be used" in moodtide("triton", "--triton-port", port, ok=False)[1]


def test_a_crashed_model_is_started_again(triton):
    starts = triton.log.count("Triton is ready")
    next(each for each in triton.family if "networks" in " ".join(each.cmdline())).kill()
    eventually(lambda: triton.log.count("Triton is ready") > starts)
    assert infer(triton, "mirm", text=[[TEXT]])[0]["status"] == "ok"


def test_the_repository_is_written_only_over_its_own(moodtide, tmp_path):
    for device in "cpu", "gpu":
        moodtide("triton", "--write", "models", "--device", device)
    assert "KIND_GPU" in (tmp_path / "models/networks/config.pbtxt").read_text()
    assert "holds other files" in moodtide("triton", "--write", ".", ok=False)[1]


def test_the_fp16_graphs_for_a_gpu_agree_with_int8(analyzer, analysed):
    pictured = [pair for pair in analysed if pair[0].images][:3]
    chosen = [pair for pair in analysed[:40] + pictured if pair[1].status == "ok"]
    half = LocalEngine(analyzer.bundle, half=True).score(
        [analyzer.prepare(p, root=analyzer.image_root) for p, _ in chosen]
    )
    gaps = [
        abs(one.sentiment.scores[name] - score)
        for one, (_, other) in zip(half, chosen, strict=True)
        for name, score in other.sentiment.scores.items()
    ]
    assert np.mean(gaps) < 0.03
