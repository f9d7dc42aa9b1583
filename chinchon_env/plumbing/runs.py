"""The files of a run folder, which the trainers write, `load` reads and no command may overwrite."""

MAX_POLICY_BYTES = 256 << 20


class RunFile:
    SETTINGS = "settings.json"
    POLICY = "policy.onnx"
    CHECKPOINT = "checkpoint.safetensors"
    METRICS = "metrics.csv"
    CURVE = "curve.png"
    EXPLOIT = "exploit.json"
    RATINGS = "ratings.csv"
    RATING_CURVE = "ratings.png"
    ALL = SETTINGS, POLICY, CHECKPOINT, METRICS, CURVE, EXPLOIT, RATINGS, RATING_CURVE
