"""What the three packages share that is not about the game: checks, seeds, files, stopping, progress and commands.

Like `chinchon_env.kernels`, this is outside the promise of stability.
"""

from .awaiting import Overdue, awaited
from .checks import (
    Refusal,
    as_array,
    brief,
    float_rows,
    in_words,
    integers,
    one_of,
    plain,
    printable,
    real_number,
    whole_number,
)
from .commands import INTERRUPTED, RULES_HELP, complain, new_app, out, output_to_stderr, run
from .cores import cores, default_threads
from .files import AnyPath, append_lines, check_writable, replacing, same_file, try_writing_in, write_atomically
from .generators import generators_of, watching_chance
from .progress import show_progress
from .seeds import check_seed, derive_seed, reseed
from .stopping import STOPS, stop_as_ctrl_c, stop_deferred

__all__ = [
    "INTERRUPTED",
    "RULES_HELP",
    "STOPS",
    "AnyPath",
    "Overdue",
    "Refusal",
    "append_lines",
    "as_array",
    "awaited",
    "brief",
    "check_seed",
    "check_writable",
    "complain",
    "cores",
    "default_threads",
    "derive_seed",
    "float_rows",
    "generators_of",
    "in_words",
    "integers",
    "new_app",
    "one_of",
    "out",
    "output_to_stderr",
    "plain",
    "printable",
    "real_number",
    "replacing",
    "reseed",
    "run",
    "same_file",
    "show_progress",
    "stop_as_ctrl_c",
    "stop_deferred",
    "try_writing_in",
    "watching_chance",
    "whole_number",
    "write_atomically",
]
