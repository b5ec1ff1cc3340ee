"""The power of a two-sided log-rank test, by Schoenfeld's formula."""

import math

from scipy.special import ndtr, ndtri

from helpers.errors import InputError


def log_rank_power(
    hazard_ratio: float, n_events: int, *, share: float = 0.5, level: float = 0.05
) -> float:
    """The chance of a significant result, with `share` of the patients in one group."""
    signal = math.sqrt(n_events * _information(hazard_ratio, share))
    critical = ndtri(1 - level / 2)
    return float(ndtr(signal - critical) + ndtr(-signal - critical))


def events_needed(
    hazard_ratio: float, *, power: float = 0.8, share: float = 0.5, level: float = 0.05
) -> int:
    information = _information(hazard_ratio, share)
    if not information:
        raise InputError("No number of events can detect a hazard ratio of 1 or an empty group.")
    return math.ceil((ndtri(1 - level / 2) + ndtri(power)) ** 2 / information)


def _information(hazard_ratio: float, share: float) -> float:
    """The square of the expected z that each event adds."""
    if not (hazard_ratio > 0 and 0 <= share <= 1):
        raise InputError("A hazard ratio must be above 0, and a share between 0 and 1.")
    return share * (1 - share) * math.log(hazard_ratio) ** 2
