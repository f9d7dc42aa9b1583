"""The policies that ship with the agents. Each is a file beside this one, and keeps its moves for ever."""

from pathlib import Path

CHAMPIONS = ("champion-1", "champion-2")
CHAMPION = CHAMPIONS[-1]


def champion_file(name: str) -> Path:
    return Path(__file__).with_name(f"{name}.onnx")
