"""Times set against each other. An engine may lack some queries, so each ratio is over those that both sides ran."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from statistics import geometric_mean

FASTEST = "fastest"  # in place of an engine: whichever peer was fastest in that query

Times = Mapping[str, Mapping[str, float]]  # seconds, by query and then by engine


@dataclass(frozen=True)
class Ratio:
    """One engine's time over another's."""

    heading: str
    numerator: str
    denominator: str
    has_column: bool = True  # or else it is only in the summary

    def of(self, seconds: Mapping[str, float]) -> float | None:
        if self.numerator not in seconds or self.denominator not in seconds:
            return None
        return seconds[self.numerator] / seconds[self.denominator]

    def each(self, times: Times) -> dict[str, float]:
        return {query: ratio for query, seconds in times.items() if (ratio := self.of(seconds)) is not None}

    def geomean(self, times: Times) -> float | None:
        each = self.each(times)
        return geometric_mean(each.values()) if each else None


def over(numerator: str, denominator: str, has_column: bool = True) -> Ratio:
    return Ratio(f"{numerator}/{denominator}", numerator, denominator, has_column)


def fastest_peer(seconds: Mapping[str, float], peers: Collection[str]) -> str | None:
    return min((peer for peer in peers if peer in seconds), key=seconds.__getitem__, default=None)


def with_fastest(seconds: Mapping[str, float], peers: Collection[str]) -> dict[str, float]:
    peer = fastest_peer(seconds, peers)
    return {**seconds, FASTEST: seconds[peer]} if peer else dict(seconds)
