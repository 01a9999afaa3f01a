from PIL import Image

from moodtide import Analyzer, Post
from moodtide.store import Store
from moodtide.stream.pipeline import Tally, process


def run(batch, analyzer, store):
    tally = Tally()
    process(batch, analyzer, store, tally)
    assert tally.statuses.total() == len(batch)
    return tally.already_stored, list(store.results())


def test_the_last_version_of_a_post_wins_on_every_run(db, analyzer):
    batch = [Post(id="1", text="awful"), Post(id="1", text="wonderful")]
    expected = [(batch[1], analyzer.analyze(batch[1]))]
    with Store(db) as store:
        assert run(batch, analyzer, store) == (0, expected)
        assert run(batch, analyzer, store) == (1, expected)


def test_what_another_model_scored_is_scored_again(db, analyzer):
    post = Post(id="1", text="fine")
    result = analyzer.analyze(post)
    with Store(db) as store:
        store.write([(post, result.model_copy(update={"model_version": "old"}))])
        assert run([post], analyzer, store) == (0, [(post, result)])


def test_a_missing_image_is_tried_again(db, tmp_path):
    analyzer, post = Analyzer(image_root=tmp_path), Post(id="1", text="fine", images=["a.png"])
    with Store(db) as store:
        assert run([post], analyzer, store)[1][0][1].notes
        Image.new("RGB", (9, 9)).save(tmp_path / "a.png")
        assert "image" in run([post], analyzer, store)[1][0][1].sentiment.by
