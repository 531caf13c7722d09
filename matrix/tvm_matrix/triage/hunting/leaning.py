"""A hunt leans toward the ingredients of cases that showed a new cause, and away from known failures."""

from collections.abc import Iterable
from typing import Literal, TypeAlias

from tvm_matrix.model import Search, Tally

Yield: TypeAlias = Literal["new", "known", "nothing"]
# An ingredient that only ever meets known failures is still drawn now and then.
_LEAST_WEIGHT = 0.02
_REWARD = 30
# A reward counts as if this many cases had come before, so that one lucky case does not take over the hunt.
_PRIOR_CASES = 15


def weights_of(search: Search) -> dict[str, float]:
    return {name: _weight(tally) for name, tally in search.ingredients.items()}


def with_case(search: Search, ingredients: Iterable[str], result: Yield) -> Search:
    def counted(tally: Tally) -> Tally:
        return Tally(
            tried=tally.tried + 1, new=tally.new + (result == "new"), known=tally.known + (result == "known")
        )

    changed = {name: counted(search.ingredients.get(name, Tally())) for name in ingredients}
    return search.model_copy(
        update={"total": counted(search.total), "ingredients": search.ingredients | changed}
    )


def _weight(tally: Tally) -> float:
    # A known failure hides whatever lies behind it in the graph.
    clear = (tally.tried - tally.known + 1) / (tally.tried + 1)
    return max(_LEAST_WEIGHT, clear**2 * (1 + _REWARD * tally.new / (tally.tried + _PRIOR_CASES)))
