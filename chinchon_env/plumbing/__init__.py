"""What the three packages share that is not about the game: checks, seeds, files, stopping, progress and commands.

Like `chinchon_env.kernels`, this is outside the promise of stability.
"""

from .checks import Refusal, as_array, brief, float_rows, integers, one_of, plain, printable, real_number, whole_number
from .commands import INTERRUPTED, RULES_HELP, complain, new_app, out, output_to_stderr, run
from .files import append_lines, check_outputs, check_writable, replacing, write_atomically
from .progress import show_progress
from .runs import MAX_POLICY_BYTES, RunFile
from .seeds import check_seed, derive_seed, reseed
from .stopping import STOPS, stop_as_ctrl_c, stop_deferred

__all__ = [
    "INTERRUPTED",
    "MAX_POLICY_BYTES",
    "RULES_HELP",
    "STOPS",
    "Refusal",
    "RunFile",
    "append_lines",
    "as_array",
    "brief",
    "check_outputs",
    "check_seed",
    "check_writable",
    "complain",
    "derive_seed",
    "float_rows",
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
    "show_progress",
    "stop_as_ctrl_c",
    "stop_deferred",
    "whole_number",
    "write_atomically",
]
