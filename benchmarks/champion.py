"""How far a policy's chance of winning and its belief can be trusted, in matches against itself."""

import argparse

import numpy as np

import chinchon_agents as ca
import chinchon_env as ce

AT = ce.layout()
BATCH = 2000  # matches


def sample(policy, seed, share=0.1):
    """For a share of the positions: the match, the chance given, whether the mover won, and two guesses' errors."""
    games, generator, samples = ce.Games(BATCH, seed=seed), np.random.default_rng(seed), []
    while len(live := np.flatnonzero(games.to_move >= 0)):
        rows = live[generator.random(len(live)) < share]
        movers, (seen, masks) = games.to_move[rows], games.observe(rows=rows)
        judged, held = policy.evaluate(seen, masks), games.observe(1 - movers, rows=rows)[0][:, AT.hand]
        known = seen[:, AT.their_known]
        unseen = np.append(np.ones(len(AT.card_names) - 1), 2) - seen[:, AT.hand] - seen[:, AT.pile] - known
        even = known + unseen * ((held - known).sum(1) / unseen.sum(1).clip(1))[:, None]
        errors = (
            np.square(guess - held).sum(1)
            for guess in (even if judged.their_cards is None else judged.their_cards, even)
        )
        samples.append((rows, (1 + judged.value) / 2, movers, *errors))
        games.step(policy.act(*games.observe(rows=live)), rows=live)
    rows, chances, movers, *errors = map(np.concatenate, zip(*samples, strict=True))
    return rows + seed * BATCH, chances, games.winner[rows] == movers, *errors


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("policy", nargs="?", default="champion")
    parser.add_argument("--matches", type=int, default=20_000)
    options = parser.parse_args()
    batches = [sample(ca.load(options.policy), seed) for seed in range(-(-options.matches // BATCH))]
    matches, chances, won, belief, even = map(np.concatenate, zip(*batches, strict=True))
    print("| Tenth | Positions | Chance given | Won | ± |\n|---|---|---|---|---|")
    for tenth in range(10):
        rows = (chances * 10).astype(int).clip(max=9) == tenth
        misses = won[rows] - chances[rows]
        by_match = np.bincount(matches[rows], misses - misses.mean())  # as the positions of one match share its result
        error = 1.96 * np.linalg.norm(by_match) / rows.sum()
        given, borne_out = chances[rows].mean(), won[rows].mean()
        print(f"| {tenth + 1} | {rows.sum():,} | {given:.1%} | {borne_out:.1%} | {100 * error:.1f} |")
    print(
        f"\nSquared error over a hand's cards: {belief.mean():.3f} for the belief, {even.mean():.3f} for an even guess"
    )
