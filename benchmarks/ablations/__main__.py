"""Each paper's idea, with and without. Usage: make ablations CORPORA=folder"""

import sys
from importlib import import_module
from pathlib import Path

import numpy as np

from benchmarks.ablations.trial import Frozen

PAPERS = "eifep", "cae_emo", "mirm", "rebert", "tai_cnn"

frozen = Frozen(Path(sys.argv[1]))
for paper in sys.argv[2:] or PAPERS:
    for variant, trials in import_module(f"benchmarks.ablations.{paper}").variants(frozen):
        seeds = {measure: [trial[measure] for trial in trials] for measure in trials[0]}
        cells = (f"{name} {np.mean(of):.2f} ± {np.std(of):.2f}" for name, of in seeds.items())
        print(f"| {paper} | {variant} | {', '.join(cells)} |", flush=True)
