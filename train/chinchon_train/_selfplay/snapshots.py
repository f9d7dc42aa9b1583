"""Policies kept along a run, and their ratings."""

from pathlib import Path
from typing import cast

import numpy as np

from chinchon_agents import league
from chinchon_agents.stored import RunFile
from chinchon_env import Rules
from chinchon_env.plumbing import derive_seed, write_atomically

from .._runs.folder import Checkpoint
from .._runs.keeper import Keeper
from .._runs.loop import RunResult
from .._runs.metrics import band_of, table_of
from .settings import SelfPlaySettings

SNAPSHOTS = "snapshots"
MOST_RATED = 10  # as every two of them duel
ANCHOR = "greedy"


class Snapshots:
    def __init__(self, run: Path) -> None:
        self.folder = run / SNAPSHOTS
        self.kept = {int(path.stem): path for path in self.folder.glob("*.onnx") if path.stem.isdecimal()}

    def _keep(self, steps: int, policy: bytes) -> None:
        self.folder.mkdir(exist_ok=True)
        self.kept[steps] = self.folder / f"{steps:012}.onnx"
        write_atomically(self.kept[steps], policy)

    def note(self, keeper: Keeper, reached: Checkpoint) -> None:
        """The checkpoint goes first, so that no snapshot is from a future that a resumed run will not have."""
        every = cast(SelfPlaySettings, keeper.settings).keep_every
        if every and reached.steps // every > max(self.kept, default=0) // every:
            keeper.save(reached)
            self._keep(reached.steps, keeper.policy)

    def rate(self, settings: SelfPlaySettings, result: RunResult) -> None:
        """Keep the last policy too, and play a league of snapshots from all along the run."""
        if not settings.keep_every:
            return
        self._keep(result.steps, result.policy.read_bytes())
        along = sorted(self.kept)
        rated = sorted({along[place] for place in np.linspace(0, len(along) - 1, MOST_RATED).round().astype(int)})
        ratings = league(
            {ANCHOR: ANCHOR} | {str(steps): self.kept[steps] for steps in rated},
            matches=settings.evaluation_matches,
            seed=derive_seed(settings.seed, "ratings") >> 32,
            rules=Rules.parse(settings.rules),
        ).ratings
        rows = [
            dict(zip(("steps", "rating", "low", "high"), (steps, *ratings[str(steps)]), strict=True)) for steps in rated
        ]
        write_atomically(self.folder.with_name(RunFile.RATINGS), table_of(rows))
        picture = band_of(rows, "rating", title="Snapshots against each other", unit=f"Elo above {ANCHOR}")
        write_atomically(self.folder.with_name(RunFile.RATING_CURVE), picture)
