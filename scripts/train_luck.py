"""Fit the weights of the luck adjustment: `python scripts/train_luck.py OUT.npz`. It needs the [train] extra.

The shipped file is frozen, so that results can be compared for ever. New weights are a new version.
"""

import itertools
import sys

import numpy as np
import torch
from torch import nn

import chinchon_agents as ca
import chinchon_env as ce
from chinchon_agents._luck.kernels import examples
from chinchon_agents._luck.kernels.moves import UNLISTED
from chinchon_agents._luck.kernels.workspace import (
    ENDINGS,
    FIRST_WIDTH,
    KINDS_OF_MOVE,
    MAX_MOVES,
    MOVE_FEATURES,
    MOVE_WIDTH,
    OUTLOOK_FEATURES,
    SCORE_FEATURES,
    SECOND_WIDTH,
    STYLE_NAMES,
    STYLES,
    WEIGHTS,
    WORKSPACE,
)
from chinchon_env.kernels import layout, replay, state_of, terms_of

FIRST_SEED = 1000  # a seed for each pairing; the checks use others
MATCHES, MATCHES_OF_RANDOM = 5000, 200  # a pairing
MOVE_EPOCHS, OUTLOOK_EPOCHS = 3, 5
TRACE_DECAY = 0.6  # the λ of TD(λ)
RULES = terms_of(ce.Rules())


def play(names, n, seed):
    """Matches on unrelated deals, each as the seats' styles, its first position, its actions and seat 0's result."""
    games = ce.Games(n, seed=seed)
    agents = [ca.load(name, seed=seed) for name in names]
    starts, steps = state_of(games).copy(), []
    while ((movers := games.to_move) >= 0).any():
        observation, mask = games.observe()
        actions = np.full(n, -1)
        for seat, agent in enumerate(agents):
            if (rows := movers == seat).any():
                actions[rows] = agent.act(observation[rows], mask[rows])
        games.step(np.maximum(actions, 0))
        steps.append(actions)
    styles, results = (
        np.array([STYLE_NAMES.index(name) for name in names]),
        np.where(games.winner < 0, 0.5, 1 - games.winner),
    )
    return [(styles, starts[i], actions[actions >= 0], results[i]) for i, actions in enumerate(np.transpose(steps))]


def play_all():
    *skilled, careless = STYLE_NAMES
    pairings = [(names, MATCHES) for names in itertools.combinations_with_replacement(skilled, 2)]
    pairings += [((careless, name), MATCHES_OF_RANDOM) for name in skilled]
    return [match for seed, (names, n) in enumerate(pairings, FIRST_SEED) for match in play(names, n, seed)]


def positions_of(start, actions):
    positions = np.full(len(actions) + 1, start)
    replay.trace(positions, actions, RULES)
    return positions


def listed(lister, dtype, match, weights):
    _, start, actions, _ = match
    out = np.zeros(len(actions), dtype)
    return out[: lister(positions_of(start, actions), actions, RULES, np.zeros(1, WORKSPACE), weights, out)].copy()


def columns(rows):
    return {name: torch.from_numpy(np.ascontiguousarray(rows[name])) for name in rows.dtype.names}


def network(*widths):
    layers = [module for pair in itertools.pairwise(widths) for module in (nn.Linear(*pair), nn.ReLU())]
    return nn.Sequential(*layers[:-1])


def layers_of(network):
    return [np.vstack([layer.weight.detach().T, layer.bias.detach()]) for layer in network[::2]]


def descend(model, loss_of, n, epochs, batch, rate, before_epoch=lambda: None):
    optimizer = torch.optim.AdamW(model.parameters(), rate, betas=(0.9, 0.99), weight_decay=0.02, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimizer, rate, epochs * (n // batch), pct_start=0.05, anneal_strategy="linear", cycle_momentum=False
    )
    for epoch in range(epochs):
        before_epoch()
        total = 0.0
        for rows in torch.randperm(n)[: n - n % batch].view(-1, batch):
            loss = loss_of(rows)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            schedule.step()
            total += loss.item()
        print(f"  epoch {epoch + 1}: loss {total / (n // batch):.5f}", flush=True)


def fit_moves(matches, weights):
    """Imitate each style, on every decision whose move was listed."""
    parts = [listed(examples.list_decisions, examples.DECISION, match, weights) for match in matches]
    styles = np.concatenate([match[0][part["seat"]] for match, part in zip(matches, parts, strict=True)])
    decisions = np.concatenate(parts)
    telling = (decisions["made"] != UNLISTED) & (decisions["listed"] > 1)
    data, styles = columns(decisions[telling]), torch.from_numpy(styles[telling])
    unused = torch.arange(MAX_MOVES) >= data["listed"][:, None]
    bounds = torch.tensor([layout.TAKE_UP_CARD, layout.DISCARD, layout.NARROW.close])
    kinds = torch.bucketize(data["moves"], bounds, right=True).masked_fill(unused, 0) - 1
    models = nn.ModuleList(network(MOVE_FEATURES, MOVE_WIDTH, STYLES) for _ in KINDS_OF_MOVE)

    def loss_of(rows):
        scores = torch.zeros(len(rows), MAX_MOVES).masked_fill(unused[rows], -torch.inf)
        for kind, model in enumerate(models):
            row, move = (kinds[rows] == kind).nonzero(as_tuple=True)
            scores[row, move] = model(data["features"][rows[row], move]).gather(1, styles[rows[row], None])[:, 0]
        return nn.functional.cross_entropy(scores, data["made"][rows])

    descend(models, loss_of, len(styles), MOVE_EPOCHS, 1024, 0.02)
    weights["move_hidden"], weights["move_scores"] = map(np.stack, zip(*map(layers_of, models), strict=True))


def fit_match(matches, weights):
    """A logistic regression of each match's result on the scores before each of its rounds."""
    features, results, one_hot = [], [], np.eye(STYLES)
    for styles, start, actions, result in matches:
        out = np.zeros((len(actions), SCORE_FEATURES), np.float32)
        found = examples.list_round_starts(positions_of(start, actions), np.subtract(*one_hot[styles]), RULES, out)
        features.append(out[:found].copy())
        results += [result] * found
    features, results = np.concatenate(features).astype(float), np.array(results)
    fitted, ridge = np.zeros(SCORE_FEATURES), 0.1 * np.eye(SCORE_FEATURES)  # random never wins, and styles sum to 1
    for _ in range(15):  # Newton's method
        chances = 0.5 + 0.5 * np.tanh(features @ fitted / 2)
        curvature = features.T * (chances * (1 - chances)) @ features + ridge
        fitted += np.linalg.solve(curvature, features.T @ (results - chances) - ridge @ fitted)
    weights["match"] = fitted


def fit_outlook(matches, weights):
    """TD(λ) from one draw to the next, within a round."""
    data = columns(np.concatenate([listed(examples.list_draws, examples.DRAWING_POINT, m, weights) for m in matches]))
    features, endings, last = data["features"], data["endings"], data["last"].bool()
    # An error counts for more where less is at stake, or those rounds would teach nothing.
    emphasis = 1 / (endings.std(dim=1) + 0.05)
    model, targets = network(OUTLOOK_FEATURES, FIRST_WIDTH, SECOND_WIDTH, 2 * ENDINGS), torch.zeros(len(last))
    decays = itertools.chain([1.0], itertools.repeat(TRACE_DECAY))  # an untrained network has nothing to pass back
    centre = features.mean(dim=0)
    features -= centre

    def values(rows):
        return (model(features[rows]).softmax(dim=1) * endings[rows]).sum(dim=1)

    @torch.no_grad()
    def aim():
        decay, now = next(decays), torch.cat([values(rows) for rows in torch.arange(len(last)).split(8192)])
        rows = last.nonzero()[:, 0]
        targets[rows] = data["ended"][rows]
        while len(rows := rows[~last[rows - 1]] - 1):
            targets[rows] = torch.lerp(now[rows + 1], targets[rows + 1], decay)

    def loss_of(rows):
        return (emphasis[rows] * (values(rows) - targets[rows]).square()).mean()

    descend(model, loss_of, len(last), OUTLOOK_EPOCHS, 1024, 0.006, aim)
    model[0].bias.data -= model[0].weight.data @ centre
    weights["outlook_first"], weights["outlook_second"], weights["outlook_scores"] = layers_of(model)


if __name__ == "__main__":
    (out,) = sys.argv[1:]
    torch.set_num_threads(1)
    torch.manual_seed(0)
    matches, weights = play_all(), np.zeros(1, WEIGHTS)
    fit_moves(matches[::8], weights)
    fit_match(matches, weights)
    fit_outlook(matches, weights)
    np.savez(out, **{name: weights[name][0] for name in WEIGHTS.names})
