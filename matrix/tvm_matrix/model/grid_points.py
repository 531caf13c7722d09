"""A case of a grid varies some features of one operator's plain case, and its id spells them out."""

from typing import NamedTuple, Self

_PLAIN = "plain"


class GridPoint(NamedTuple):
    suite: str
    operator: str
    # Each is a name, or KIND=VALUE, as in `dtype=float16`. The operator's plain case has none.
    features: tuple[str, ...] = ()

    @classmethod
    def of(cls, case_id: str) -> Self:
        suite, _, rest = case_id.partition("/")
        operator, _, features = rest.partition("/")
        return cls(suite, operator, () if features == _PLAIN else tuple(features.split("+")))

    @property
    def id(self) -> str:
        return f"{self.suite}/{self.operator}/{'+'.join(self.features) or _PLAIN}"

    def without(self, feature: str) -> Self:
        return self._replace(features=tuple(other for other in self.features if other != feature))
