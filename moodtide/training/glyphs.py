"""CAE-Emo's autoencoder: learns from every vendor's glyphs, and gives each emoji its code."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import emoji
import numpy as np
import resvg_py
import torch
from PIL import Image, ImageDraw, ImageFont
from torch import Tensor

from moodtide.inference.bundle import EmojiTable
from moodtide.inference.images import GLYPH_SIDE, Pixels, as_glyph, flatten
from moodtide.inference.normaliser import emoji_key
from moodtide.training.loop import optimise
from moodtide.training.losses import Losses
from moodtide.training.networks import Networks
from moodtide.training.networks.cae_emo import CODE_SCALE
from moodtide.training.networks.layers import GLYPH_CODE
from moodtide.training.recipe import Recipe

_BITMAP_SIZE = 109  # the one size that Noto Color Emoji holds


def draw(vendors: list[Path], emoticons: dict[str, Path]) -> tuple[list[str], Tensor]:
    """Each glyph's emoji, and the glyphs (N, 3, 32, 32)."""
    sequences = [each for each in emoji.EMOJI_DATA if emoji_key(each) == each.replace("\ufe0f", "")]
    spellings = {emoji_key(each): each for each in sorted(sequences, key=len)}
    glyphs = [(name, _open(path)) for name, path in emoticons.items()]
    for vendor in vendors:
        glyphs += (
            _from_folder(vendor, spellings) if vendor.is_dir() else _from_font(vendor, spellings)
        )
    pixels = np.stack([pixels for _, pixels in glyphs])
    return [key for key, _ in glyphs], torch.from_numpy(pixels).permute(0, 3, 1, 2) / 255


def _open(path: Path) -> Pixels:
    data = (
        resvg_py.svg_to_bytes(svg_path=str(path), width=72, skip_system_fonts=True)
        if path.suffix == ".svg"
        else path.read_bytes()
    )
    return as_glyph(data)


def _from_folder(folder: Path, spellings: dict[str, str]) -> Iterator[tuple[str, Pixels]]:
    """Files are named by code point, as OpenMoji's and Twemoji's are: 1F468-200D-1F373.svg."""
    files = {path.stem.upper().replace("-FE0F", ""): path for path in sorted(folder.iterdir())}
    for key in spellings:
        if path := files.get("-".join(f"{ord(char):04X}" for char in key)):
            yield key, _open(path)


def _from_font(path: Path, spellings: dict[str, str]) -> Iterator[tuple[str, Pixels]]:
    font = ImageFont.truetype(path, _BITMAP_SIZE)
    width = font.getlength("😀")
    for key, spelling in spellings.items():
        image = Image.new("RGBA", (round(width), round(width)))
        ImageDraw.Draw(image).text((0, 0), spelling, font=font, embedded_color=True)
        # A sequence that the font lacks comes out blank, or as several pictures.
        if (box := image.getbbox()) and font.getlength(spelling) == width:
            yield key, np.asarray(flatten(image.crop(box), GLYPH_SIDE))


def learn_codes(
    nets: Networks, keys: list[str], glyphs: Tensor, recipe: Recipe, work: Path
) -> dict[str, Tensor]:
    """An emoji's code is the mean over the vendors that draw it."""
    glyphs = glyphs.to(next(nets.parameters()).device)
    generator = torch.Generator().manual_seed(recipe.seed)
    order = [
        torch.randperm(len(glyphs), generator=generator)
        for _ in range(recipe.scaled(recipe.glyph_epochs))
    ]
    batches = [batch for epoch in order for batch in epoch.tensor_split(len(glyphs) // 32 + 1)]

    def losses_of(batch: Tensor) -> Losses:
        errors = (nets.glyph_decoder(nets.glyph_encoder(glyphs[batch])) - glyphs[batch]) ** 2
        return {"reconstruction": 100 * errors.mean()}

    trained = [(nets.glyph_encoder, 3e-3), (nets.glyph_decoder, 3e-3)]
    optimise(work / "glyphs.pt", nets, trained, batches, losses_of, recipe.seed)
    codes: dict[str, list[Tensor]] = defaultdict(list)
    with torch.no_grad():
        for key, code in zip(keys, nets.glyph_encoder(glyphs).cpu(), strict=True):
            codes[key].append(code)
    return {key: CODE_SCALE * torch.stack(drawn).mean(0) for key, drawn in codes.items()}


def codes_in(table: EmojiTable) -> dict[str, Tensor]:
    return dict(zip(table.index, torch.from_numpy(table.rows[:, :GLYPH_CODE]), strict=True))
