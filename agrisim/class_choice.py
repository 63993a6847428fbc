"""The classes that a user asks for, and which of them each kind of plant falls into."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

from agrisim.class_names import GROUPS, canonical, group_of, role_of
from agrisim.classes import ROLES, SKY, Classes, LabelClass
from agrisim.errors import AgrisimError, suggest
from agrisim.io.find import fold

_TARGETS = (*ROLES, "ignore")
_MASK_KEY = re.compile(
    r"\d+|#[0-9a-f]{3,8}|other|\*|black|white|red|green|blue|yellow|transparent", re.IGNORECASE
)


class PlantKind(NamedTuple):
    """All that a label says about a plant. `species` is just the role where it says no more."""

    role: str
    species: str
    group: str | None = None

    @classmethod
    def from_meta(cls, plant: Mapping[str, Any]) -> Self:
        """From an entry of a rendered frame's `plants`. Format 1 has no groups, and only one grass."""
        species = str(plant["species"])
        return cls(plant["class"], species, plant.get("group") or group_of(species) or "broadleaf")

    @classmethod
    def named(cls, name: str, role: str) -> Self:
        """From a class in real labels."""
        if role == "soil" and canonical(name) == SKY:
            return cls(role, SKY)
        if role not in ROLES[1:] or canonical(name) == role:
            return cls(role, role)
        return cls(role, name, group_of(name))

    @property
    def name(self) -> str:
        """As a class of its own. A crop among the weeds is a volunteer; a generated weed goes by group."""
        if self.group and re.fullmatch(r"generated_\d+", self.species):
            return self.group
        volunteer = self.role == "weed" and role_of(self.species) == "crop"
        return f"volunteer_{self.species}" if volunteer else self.species


@dataclass(frozen=True)
class ClassChoice:
    """What a text such as `beet,grass,broadleaf`, `species` or `0=soil,1=maize,2=thistle:weed` asks for."""

    mapping: dict[str, str] = field(default_factory=dict)
    """From a mask's value or colour, or a name in an annotation file, to a class's name or `ignore`."""
    roles: dict[str, str | None] = field(default_factory=dict)
    """The plant classes that were named, in order. None where only the data can tell the role."""
    by: str | None = None
    """`species` or `group`, for classes that follow from the data."""

    @classmethod
    def parse(cls, text: "str | Sequence[str] | Classes | None") -> Self:
        if isinstance(text, Classes):
            return cls(
                roles={
                    member.name: member.role for member in text if member.role != "soil" or member.name == SKY
                }
            )
        mapping: dict[str, str] = {}
        roles: dict[str, str | None] = {}
        by = None
        entries = re.split("[,;]", text) if isinstance(text, str) else text or ()
        for entry in filter(None, map(str.strip, entries)):
            if entry.casefold() in ("species", "group", "groups"):
                by = entry.casefold().replace("groups", "group")
                continue
            key, _, target = (part.strip() for part in entry.rpartition("="))
            if key and canonical(target) not in _TARGETS and _is_reversed(key, target):
                key, target = target, key
            name, role = _class_named(target, roles)
            if key and mapping.setdefault(fold(key), name) != name:
                raise AgrisimError(f"'{key}' is given two classes: keep one")
            if name not in ("soil", "ignore"):
                roles[name] = role
        return cls(mapping, roles, by)

    def ignoring(self, keys: str | int | None) -> Self:
        named = [] if keys is None else str(keys).split(",")
        ignored = {fold(key.strip()): "ignore" for key in named if key.strip()}
        return replace(self, mapping=self.mapping | ignored)

    @property
    def is_by_role(self) -> bool:
        """Whether it asks for no plant classes but crop and weed."""
        return not self.by and set(self.roles) <= {*ROLES, SKY}

    @property
    def ignores_sky(self) -> bool:
        return self.mapping.get(SKY) == "ignore"

    def kind_of(self, name: str) -> PlantKind:
        """For a class that the mapping leads to."""
        if role := name if name in _TARGETS else self.roles[name]:
            return PlantKind.named(name, role)
        raise AgrisimError(f"is '{name}' a crop or a weed? Write {name}:crop or {name}:weed")

    def meaning_of(self, name: str, role: str | None = None) -> PlantKind | None:
        """What a name in an annotation file stands for, if that is plain. `role` is the file's."""
        targets = {canonical(key): target for key, target in self.mapping.items()}
        if target := self.mapping.get(fold(name)) or targets.get(canonical(name)):
            return self.kind_of(target)
        asked = {canonical(other): role for other, role in self.roles.items()}.get(canonical(name))
        role, other = role or role_of(name), self.mapping.get("other") or self.mapping.get("*")
        # Beside colours or values, `other` is meant for masks, and leaves a plain name alone.
        is_for_names = any(not _MASK_KEY.fullmatch(key) for key in self.mapping)
        if other and not asked and (not role or (is_for_names and canonical(name) not in _TARGETS)):
            return self.kind_of(other)
        return PlantKind.named(name, found) if (found := asked or role) else None

    def classes_for(self, kinds: Collection[PlantKind]) -> Classes:
        """Soil, then crops, weeds and any sky. Raises unless each of the data's `kinds` falls into one."""
        if self.by:
            named = {_own_class(kind, self.by): kind.role for kind in sorted(kinds, key=lambda k: k.name)}
            if self.by == "group" and "weed" not in named:
                named = {n: role for n, role in named.items() if role == "crop"} | dict.fromkeys(
                    GROUPS, "weed"
                )
        else:
            named = {name: role or _role_in(name, kinds) for name, role in self.roles.items() if name != SKY}
        # Datasets and tools spell one class in several ways.
        named = dict({canonical(name): (name, role) for name, role in named.items()}.values())
        sky = (LabelClass(SKY, "soil"),) * (SKY in self.roles)
        if set(named) <= set(ROLES):
            return Classes(Classes().members + sky)
        members = [LabelClass(name, role) for name, role in ({"soil": "soil"} | named).items()]
        classes = Classes(tuple(sorted(members, key=lambda member: ROLES.index(member.role))) + sky)
        for kind in kinds:
            class_of(kind, classes)
        return classes


def class_of(kind: PlantKind, classes: Classes) -> int:
    """The label value of a plant: the class of its species, or else of its group, or else of its role."""
    own = {canonical(member.name): i for i, member in enumerate(classes) if member.role == kind.role}
    for name in (kind.name, kind.species, kind.group or "", kind.role):
        if canonical(name) in own:
            return own[canonical(name)]
    if kind.species == "crop" and len(own) == 1:
        return next(iter(own.values()))
    what = f"the labels say only '{kind.role}', which" if kind.species == kind.role else f"'{kind.name}'"
    raise AgrisimError(f"{what} falls into none of {', '.join(classes.names)}: add the class {kind.role}")


def _is_reversed(key: str, target: str) -> bool:
    """As in `crop=255` or `beet=red`."""
    return bool(_MASK_KEY.fullmatch(target)) or (key.casefold() in _TARGETS and ":" not in target)


def _class_named(text: str, earlier: Mapping[str, str | None]) -> tuple[str, str | None]:
    """The name, as first spelled, and the role of `name` or `name:role`."""
    name, _, given = (part.strip() for part in text.partition(":"))
    if not canonical(name) or name.isdecimal():
        raise AgrisimError(f"'{text}' names no class: write such as beet,grass,broadleaf or 0=soil,1=crop")
    if canonical(name) in _TARGETS:
        return canonical(name), canonical(name)
    if canonical(name) == SKY:
        return SKY, "soil"
    if given and canonical(given) not in ROLES[1:]:
        raise AgrisimError(f"'{given}' is no plant's role: write {name}:crop or {name}:weed")
    name = next((other for other in earlier if canonical(other) == canonical(name)), name)
    return name, canonical(given) if given else earlier.get(name) or role_of(name)


def _own_class(kind: PlantKind, by: str) -> str:
    return kind.name if by == "species" or kind.role == "crop" else kind.group or "weed"


def _role_in(name: str, kinds: Collection[PlantKind]) -> str:
    roles = {kind.role for kind in kinds if canonical(kind.species) == canonical(name)}
    if not roles:
        others = suggest(name, {*(kind.name for kind in kinds), *ROLES[1:], *GROUPS})
        raise AgrisimError(f"is '{name}' a crop or a weed? Write {name}:crop or {name}:weed, or {others}")
    return min(roles)
