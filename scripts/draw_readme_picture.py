"""Draw docs/round.gif: one round of the champion against greedy, from the champion's seat."""

import itertools
import tempfile
from pathlib import Path

from PIL import Image

import chinchon_agents as ca
import chinchon_env as ce
from chinchon_env._pictures.geometry import FELT
from chinchon_env._pictures.image import picture
from chinchon_env._pictures.scenes import showdown_scene, table_scene

with tempfile.TemporaryDirectory() as folder:
    ca.duel("champion", "greedy", matches=40, seed=0, record=Path(folder) / "matches.jsonl")
    records = list(ce.read_records(Path(folder) / "matches.jsonl"))

# A round that shows everything: two melds, a joker and a layoff.
record, number = next(
    (record, number)
    for record in records
    for number, showdown in enumerate(record.showdowns(), 1)
    if number > 2 and showdown.layoffs and len(showdown.melds) == 2 and 40 in sum(showdown.melds, ())
)
seat = record.players.index("champion")
*games, end = list(record._replay())[number - 1]
scenes = [table_scene(game, record.rules, seat, False, record.players) for game in games]
scenes.append(showdown_scene(end, record.showdowns()[number - 1], record.players))
pictures = [picture(scene) for scene in scenes]
frames = [Image.new("RGB", pictures[0].size, FELT) for _ in pictures]
for frame, drawn in zip(frames, pictures, strict=True):
    frame.paste(drawn, (0, (frame.height - drawn.height) // 2))
durations = [*itertools.repeat(1200, len(frames) - 1), 5000]
path = Path(__file__).parent.parent / "docs" / "round.gif"
frames[0].save(path, save_all=True, append_images=frames[1:], duration=durations, loop=0)
