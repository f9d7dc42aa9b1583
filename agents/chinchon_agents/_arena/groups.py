"""Groups of agents, such as the seeds of one setting: their means, and the differences between them."""

import math
from collections.abc import Sequence

import numpy as np

from .statistics import TAIL, Estimate, Floats, adjusted_rate, rate


def contrast(groups: Sequence[Floats], signs: Sequence[int]) -> Estimate:
    """A signed sum of groups' means. Each is a table of results by agent and by deal, on the same deals.

    Seeds and deals are two crossed random effects. The seeds' spread, which holds each one's own noise, gives Welch's
    interval, and what the deals do to all seeds alike is added in quadrature. A group of one is just that agent.
    """
    from scipy.special import stdtrit

    deals = min(group.shape[1] for group in groups)
    tables = [sign * group[:, :deals] for sign, group in zip(signs, groups, strict=True)]
    by_deal = np.sum([table.mean(axis=0) for table in tables], axis=0)
    if deals < 2:
        return Estimate(float(by_deal.mean()), -math.inf, math.inf)
    cards, terms = by_deal.var(ddof=1) / deals, []
    for table in (table for table in tables if len(table) > 1):
        seeds, noise = len(table), table - table.mean(axis=0) - table.mean(axis=1, keepdims=True) + table.mean()
        own = np.square(noise).sum() / ((seeds - 1) * (deals - 1)) / (seeds * deals)
        cards -= own
        terms.append((max(table.mean(axis=1).var(ddof=1) / seeds, own), seeds - 1))
    spread, value = sum(term for term, _ in terms), float(by_deal.mean())
    freedom = max(spread**2 / (sum(term**2 / degrees for term, degrees in terms) or 1), 1)
    reach = math.hypot(*stdtrit([freedom, deals - 1], 1 - TAIL) * np.sqrt([spread, max(cards, 0)]))
    return Estimate(value, value - reach, value + reach)


def group_mean(table: Floats, less_luck: bool) -> Estimate:
    """It is never surer than the bound for its mean result by deal, which allows for upsets too rare to be seen."""
    bound = (adjusted_rate if less_luck else rate)(table.mean(axis=0))
    _, low, high = contrast([table], [1]) if len(table) > 1 else bound
    return Estimate(bound.value, max(min(low, bound.low), 0), min(max(high, bound.high), 1))


def difference(first: Floats, second: Floats, first_mean: Estimate, second_mean: Estimate) -> Estimate:
    """Of two groups' means as they are given, within 0 and 1. It allows for rare upsets likewise."""
    deals, value = min(first.shape[1], second.shape[1]), first_mean.value - second_mean.value
    _, least, most = adjusted_rate((1 + first[:, :deals].mean(axis=0) - second[:, :deals].mean(axis=0)) / 2)
    _, low, high = contrast([first, second], [1, -1])
    return Estimate(value, max(min(low, 2 * least - 1, value), -1), min(max(high, 2 * most - 1, value), 1))
