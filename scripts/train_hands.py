"""Train the network that weighs guessed hands, on the champion's matches against itself.

It learns to pick the opponent's true hand out from hands drawn card by card from the champion's belief. Its output,
added to the log-likelihood of their last discard, is then the logarithm of how much more often a hand is real than
drawn, which is the weight that the hand needs.
"""

import argparse

import numpy as np
import torch
from torch import nn

import chinchon_env as ce
from chinchon_agents._players.policy import shipped_policy
from chinchon_agents._search import guessing
from chinchon_agents._search.kernels.guesses import HAND_FEATURES
from chinchon_agents._search.search import Search

DECOYS, WIDTH, BATCH = 23, 48, 256
TABLES, SHARE = 2048, 0.25  # matches at once, and the part of their positions that is kept


def examples(positions, seed):
    """(positions, 1 + DECOYS, features), with the true hand first, and the log-likelihood after the features."""
    champion, generator = shipped_policy(ce.Rules()), np.random.default_rng(seed)
    search, games, found = Search(champion, ce.Rules()), ce.Games(TABLES, seed=seed), []
    while len(found) < positions:
        rows, masks = games.observe()
        kept = np.flatnonzero(generator.random(TABLES) < SHARE)
        search.believe(trials := search.trials(rows[kept], masks[kept]))
        for trial, truth in zip(trials, games.hands[kept, 1 - games.to_move[kept]], strict=True):
            hands = np.append(truth, trial.guesser.draw(DECOYS, generator))
            known = np.log(trial.guesser.likelihoods(hands), dtype=np.float32)
            found.append(np.column_stack([trial.guesser.describe(hands), known]))
        games.step(champion.act(rows, masks))
        games.reset(games.to_move < 0)
    return torch.from_numpy(np.array(found)[generator.permutation(len(found))])


def loss_of(network, looks):
    return -(network(looks[..., :-1]) + looks[..., -1]).log_softmax(1)[:, 0].mean()


def train(looks, epochs):
    features = HAND_FEATURES.itemsize // 4
    layers = nn.Linear(features, WIDTH), nn.ReLU(), nn.Linear(WIDTH, WIDTH), nn.ReLU(), nn.Linear(WIDTH, 1)
    network, batches = nn.Sequential(*layers, nn.Flatten(-2)), looks.split(BATCH)
    optimiser = torch.optim.AdamW(network.parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.01, total_steps=epochs * len(batches))
    for batch in batches * epochs:
        optimiser.zero_grad()
        loss_of(network, batch).backward()
        optimiser.step()
        schedule.step()
    return network.eval()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--positions", type=int, default=160_000)
    parser.add_argument("--epochs", type=int, default=6)
    options = parser.parse_args()
    torch.set_num_threads(1)
    torch.manual_seed(0)
    network, unseen = train(examples(options.positions, seed=0), options.epochs), examples(10_000, seed=1)
    with torch.no_grad():
        print(f"Loss on other matches: {loss_of(network, unseen):.3f}, against {np.log(1 + DECOYS):.3f} unweighed")
    shapes, names = [{0: torch.export.Dim("n")}], {"input_names": ["looks"], "output_names": ["log_weight"]}
    exported = torch.onnx.export(network, (unseen[0, :, :-1],), dynamic_shapes=shapes, verbose=False, **names)
    for node in exported.model.graph:
        node.metadata_props.clear()  # they name the paths of this checkout
    exported.save(guessing.WEIGHER_FILE, external_data=False)
