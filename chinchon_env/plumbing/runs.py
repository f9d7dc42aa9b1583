"""The files of a run folder, which the trainers write, `load` reads and no command may overwrite."""

import enum

MAX_POLICY_BYTES = 256 << 20


class RunFile(enum.StrEnum):
    SETTINGS = "settings.json"
    POLICY = "policy.onnx"
    CHECKPOINT = "checkpoint.safetensors"
    METRICS = "metrics.csv"
    CURVE = "curve.png"
    EXPLOIT = "exploit.json"
    RATINGS = "ratings.csv"
    RATING_CURVE = "ratings.png"
