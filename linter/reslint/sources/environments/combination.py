"""A set of releases, or of one target's folders, that can be applied together."""

from collections.abc import Hashable
from typing import Generic, TypeVar

#: By what can be had only once, such as an object, the version that a release takes.
Choices = dict[Hashable, Hashable]
_Member = TypeVar("_Member")


class Combination(Generic[_Member]):
    """Releases, or folders, that can be on a cluster at the same time."""

    def __init__(
        self,
        name: str = "",
        members: list[_Member] | None = None,
        stand_ins: set[_Member] | None = None,
    ) -> None:
        #: What sets it apart from the others; empty where there is no other.
        self.name = name
        self.members = members or []
        #: The members that stand in for a choice made in other environments, and are judged there.
        self.stand_ins = stand_ins or set()
        self.choices: Choices = {}
        #: The members whose pods take room here, and serve only each other's Services.
        self.lent: set[_Member] = set()
        #: The members that do not run beside all others, each with the environment it is named for.
        self.particular: dict[_Member, str | None] = {}

    def agrees_with(self, choices: Choices) -> bool:
        return all(self.choices.get(key, side) == side for key, side in choices.items())

    def add(self, member: _Member, choices: Choices) -> None:
        self.members.append(member)
        self.choices |= choices
