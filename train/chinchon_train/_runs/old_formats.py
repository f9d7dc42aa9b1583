"""What only run folders of format 1 need. `_selfplay/weights.py` fits their smaller network to today's."""

from collections.abc import Mapping
from typing import Any

from torch import Tensor

from chinchon_env.plumbing import Refusal, real_number, whole_number


def champion_in(settings_format: int) -> str | None:
    """What `champion` stands for in stored settings. Later formats store its lasting name."""
    return "champion-1" if settings_format == 1 else None


def check_without_checksum(tensors: Mapping[str, Tensor], figures: Mapping[str, Any]) -> None:
    """Their checkpoints have none, so damage shows only as something that no run could have saved."""
    if not tensors or any(tensor.isnan().any() for tensor in tensors.values()):
        raise Refusal("its weights are missing, or not numbers")
    for name in ("updates", "steps"):
        whole_number(name, figures[name], 0, 1 << 60)
    real_number("seconds", figures["seconds"], 0, 1e12)
    for row in figures["metrics"]:
        for name in ("steps", "win_rate", "low", "high"):
            real_number(name, row[name], 0, 1e18)
