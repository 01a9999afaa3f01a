"""The recipe from end to end: corpora in, bundle out."""

import hashlib
import json
import shutil
from pathlib import Path

from tokenizers import Tokenizer
from transformers import AutoConfig, AutoModel

from moodtide.inference.bundle import EMOJI_TABLE, MANIFEST, TOKENIZER, Bundle, EmojiTable, Manifest
from moodtide.schemas.errors import MoodtideError
from moodtide.training import glyphs, onnx_files, pretrained
from moodtide.training.calibration import calibrate
from moodtide.training.corpora import read_all, without_leaks
from moodtide.training.corpora.emoji import weibo_emoticons
from moodtide.training.corpora.emoji_labels import LABELS
from moodtide.training.corpora.example import Corpus
from moodtide.training.corpora.sentiment import emoji_ranking
from moodtide.training.emoji_stage import learn_emoji
from moodtide.training.finetune import typical
from moodtide.training.hardware import best_device
from moodtide.training.image_stage import learn_images
from moodtide.training.networks import Networks
from moodtide.training.networks.backbones import ImageBackbone, TextEncoder
from moodtide.training.recipe import Recipe
from moodtide.training.text_stage import learn_text


def train(root: Path, out: Path, recipe: Recipe, start: Path | None, vendors: list[Path]) -> str:
    """Writes the bundle and gives its version. Until then, checkpoints lie in `out`/checkpoints."""
    if not (start or vendors):
        raise MoodtideError("A new bundle needs emoji pictures: pass --glyphs, or --from shipped.")
    base = Bundle(start) if start else None
    work = claim(
        out,
        {
            "recipe": recipe.model_dump(),
            "from": base and base.manifest.version,
            "glyphs": list(map(str, vendors)),
        },
    )
    corpora, emoticons = without_leaks(read_all(root)), weibo_emoticons(root)
    history = base.manifest.recipes if base else []
    if base:
        nets, tokenizer = restore(base), base.tokenizer
        recipe = recipe.model_copy(
            update={
                name: history[0][name] for name in ("text_encoder", "image_backbone", "vocabulary")
            }
        )
    else:
        nets, tokenizer = pretrained.start(recipe, corpora, emoticons)
    nets.to(best_device())

    learn_text(nets, tokenizer, emoticons, corpora, recipe, work)
    if base and not vendors:
        codes = glyphs.codes_in(base.emoji)
    else:
        codes = glyphs.learn_codes(nets, *glyphs.draw(vendors, emoticons), recipe, work)
    table = learn_emoji(nets, tokenizer, codes, emoji_ranking(root), corpora, recipe, work)
    learn_images(nets, tokenizer, corpora, recipe, work)
    version = write_bundle(
        nets, tokenizer, table, [*history, recipe.model_dump()], corpora, work / "bundle"
    )
    deliver(work)
    return version


def deliver(work: Path) -> None:
    for path in sorted((work / "bundle").iterdir(), key=lambda path: path.name == MANIFEST):
        path.replace(work.parent / path.name)  # the manifest last: with it, the bundle is whole
    shutil.rmtree(work)


def restore(bundle: Bundle) -> Networks:
    """The networks as the bundle holds them. Nothing is downloaded."""
    manifest = bundle.manifest
    model = AutoModel.from_config(
        AutoConfig.for_model(**manifest.encoder_config), add_pooling_layer=False
    )
    image = ImageBackbone(manifest.recipes[0]["image_backbone"], pretrained=False)
    nets = Networks(TextEncoder(model), image, len(manifest.emoji_labels))
    onnx_files.read(nets, bundle.folder)
    return nets.eval()


def write_bundle(
    nets: Networks,
    tokenizer: Tokenizer,
    table: EmojiTable,
    recipes: list[dict[str, object]],
    corpora: dict[str, Corpus],
    folder: Path,
) -> str:
    folder.mkdir(exist_ok=True)
    onnx_files.write(nets, folder, [item.window.ids for item in typical(corpora, tokenizer, table)])
    tokenizer.save(str(folder / TOKENIZER), pretty=False)
    table.save(folder / EMOJI_TABLE)
    config = nets.text_encoder.model.config.to_diff_dict()
    manifest = Manifest(
        version="",
        fixed_ranges=True,
        emoji_labels=list(LABELS),
        encoder_config=config,
        recipes=recipes,
    )
    (folder / MANIFEST).write_text(manifest.model_dump_json(), "utf-8")
    manifest.calibration = calibrate(Bundle(folder), corpora)
    return seal(manifest, folder)


def seal(manifest: Manifest, folder: Path) -> str:
    """Names the bundle after its content, so that two which differ never share a version."""
    digest = hashlib.sha256(manifest.model_dump_json().encode())
    for path in sorted(set(folder.iterdir()) - {folder / MANIFEST}):
        digest.update(path.read_bytes())
    manifest.version = f"{len(manifest.recipes)}-{digest.hexdigest()[:10]}"
    (folder / MANIFEST).write_text(manifest.model_dump_json(indent=1) + "\n", "utf-8")
    return manifest.version


def claim(out: Path, settings: dict[str, object]) -> Path:
    """The checkpoint folder, unless `out` holds a bundle or another run's checkpoints."""
    work, wanted = out / "checkpoints", json.dumps(settings)
    record = work / "settings.json"
    if (out / MANIFEST).exists():
        raise MoodtideError(f"{out} already holds a bundle. Choose a new --out.")
    if any(work.glob("*.pt")) and record.read_text() != wanted:
        raise MoodtideError(
            f"{work} is from a run with other settings. Delete it, or choose a new --out."
        )
    work.mkdir(parents=True, exist_ok=True)
    record.write_text(wanted)
    return work
