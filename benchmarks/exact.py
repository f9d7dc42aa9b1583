"""The tables of docs/exact.md: how long the exact answers take on mini, and how exploitable each learner is there.

Give it one of: learners, speed, bounds. The first keeps its runs in --out, and the others use them.
"""

import argparse
import multiprocessing
import resource
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

import chinchon_agents as ca
import chinchon_env as ce

RULES = "mini"
MOVED_FIRST = ce.layout().moved_first


def timed(agent):
    """In a new process, once the kernels are loaded. The time includes building the tree."""
    ask = (lambda rules: ca.solve(rules, progress=False).exploitability) if agent == "solve" else None
    ask = ask or (lambda rules: ca.exploitability(agent, rules=rules, progress=False).value)
    ask("tiny")
    began = time.perf_counter()
    return ask(RULES), time.perf_counter() - began, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20


def speed(options):
    print("| Of | Exploitability | Seconds | Peak memory |\n|---|---|---|---|")
    ours = options.out / "selfplay-0"
    for agent in ("greedy", "lookahead", "random", str(ours), f"{ours}:temperature=1", "champion", "solve"):
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            value, seconds, memory = pool.submit(timed, agent).result()
        print(f"| {agent} | {value:.4f} | {seconds:.1f} | {memory:.1f} GB |", flush=True)


def openspiel_learner(kind, seconds):
    """Trained on the observation, as ours is. Returns its two networks as one function, and the decisions made."""
    import torch
    from open_spiel.python import rl_environment
    from open_spiel.python.pytorch import nfsp, policy_gradient

    from chinchon_env.openspiel import ChinchonGame

    torch.set_num_threads(1)  # which is fastest for networks this small
    torch.manual_seed(0)
    np.random.seed(0)  # noqa: NPY002
    env = rl_environment.Environment(
        ChinchonGame({"rules": RULES}), observation_type=rl_environment.ObservationType.OBSERVATION, seed=0
    )
    sizes = ce.layout().observation_size, ce.layout().action_count
    if kind == "NFSP":
        rates = {"rl_learning_rate": 1e-3, "sl_learning_rate": 1e-3, "optimizer_str": "adam", "learn_every": 16}
        exploring = {"epsilon_start": 0.2, "epsilon_end": 0.02, "epsilon_decay_duration": 50_000}
        agents = [nfsp.NFSP(seat, *sizes, [128, 128], 100_000, 0.3, **rates, **exploring) for seat in (0, 1)]
        networks = [agent._avg_network for agent in agents]
    else:
        rates = {"critic_learning_rate": 1e-3, "pi_learning_rate": 1e-3, "optimizer_str": "adam"}
        batches = {"hidden_layers_sizes": (128, 128), "batch_size": 64, "num_critic_before_pi": 1}
        agents = [policy_gradient.PolicyGradient(seat, *sizes, "a2c", **rates, **batches) for seat in (0, 1)]
        networks = [agent.policy_logits_network for agent in agents]
    due, decisions = time.monotonic() + seconds, 0
    while time.monotonic() < due:
        step = env.reset()
        while not step.last():
            step, decisions = env.step([agents[step.observations["current_player"]].step(step).action]), decisions + 1
        for agent in agents:
            agent.step(step)

    @torch.no_grad()
    def forward(rows):
        """The rows of one call are all of one seat."""
        [first] = np.unique(rows[:, MOVED_FIRST])
        return networks[0 if first else 1](torch.from_numpy(rows)).numpy()

    return forward, decisions


def rival(kind, seconds):
    forward, decisions = openspiel_learner(kind, seconds)
    policies = (ca.Policy(forward, temperature=temperature) for temperature in (0, 1))
    return decisions, *(ca.exploitability(policy, rules=RULES, progress=False).value for policy in policies)


def learners(options):
    import chinchon_train as ct

    print("| Learner | Decisions | Its best move | Sampling |\n|---|---|---|---|")
    for seed in range(3):
        out = options.out / f"selfplay-{seed}"
        run = ct.selfplay(ct.SelfPlaySettings(out=out, rules=RULES, minutes=options.minutes, seed=seed, evaluations=1))
        sampling = ca.exploitability(f"{out}:temperature=1", rules=RULES).value
        print(f"| seed {seed} | {run.steps:,} | {run.metrics[-1]['exploitability']:.4f} | {sampling:.4f} |", flush=True)
    kinds = "NFSP", "A2C"  # each uses one core, so they run side by side for twice as long
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
        for kind, (decisions, best, sampling) in zip(
            kinds, pool.map(rival, kinds, [120 * options.minutes] * 2), strict=True
        ):
            print(f"| {kind} | {decisions:,} | {best:.4f} | {sampling:.4f} |", flush=True)


def bounds(options):
    import chinchon_train as ct

    def result(duel):
        return f"{2 * duel.win_rate - 1:+.4f} ± {duel.interval[1] - duel.interval[0]:.4f}"

    print("| Against | Exactly | exploit | master |\n|---|---|---|---|")
    for agent in ("greedy", "lookahead", str(options.out / "selfplay-0")):
        out = options.out / f"exploit-{Path(agent).name}"
        settings = {"rules": RULES, "minutes": options.minutes, "evaluations": 1, "matches": 400_000}
        learned = ct.exploit(ct.ExploitSettings(agent=agent, out=out, **settings)).evaluation
        master = f"master:guesses=256:policy={options.out / 'selfplay-0'}"
        searched = ca.duel(master, agent, rules=RULES, matches=options.matches, seed=0)
        exact = ca.exploitability(agent, rules=RULES).value
        print(f"| {agent} | {exact:.4f} | {result(learned)} | {result(searched)} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=["speed", "learners", "bounds"])
    parser.add_argument("--out", type=Path, default=Path("runs/exact"))
    parser.add_argument("--minutes", type=float, default=1, help="on two cores, for each learner (default: 1)")
    parser.add_argument("--matches", type=int, default=40_000, help="of master against each agent (default: 40,000)")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    globals()[options.table](options)
