"""From plants to stems, leaves and flowers: all species are grown at once, by the same rules."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from agrisim.frame import CROP
from agrisim.recipe.species import FLOWER_SHEET, MAX_RANK
from agrisim.recipe.stands import Condition
from agrisim.scene import cards
from agrisim.scene.cards import direction, make_cards, midrib_at
from agrisim.scene.compound import crossed, with_leaflets
from agrisim.scene.keyed_random import KeyedRandom, child_keys, ranks
from agrisim.scene.traits import Columns, cotyledon_expansion, expansion, species_table, table_of

PLANE_REACH = 0.3  # metres from its centre, at size 1
# Chlorophyll, anthocyanin, wax and tone, for each of `traits.PETAL_COLOURS`.
_PETALS = np.array([[2, 0, 0.45, 0.9], [2, 0, 0, 1.3], [2, 20, 0.12, 1]])


class Axes(NamedTuple):
    """Each plant's main stem, then its side shoots."""

    stems: np.ndarray
    keys: np.ndarray
    side: np.ndarray
    age: np.ndarray
    heading: np.ndarray
    """Of the first leaf."""
    bare: np.ndarray
    """Metres of stem below the first node."""
    internode: np.ndarray


class Grower:
    """`plants["species"]` indexes `names`, and `plants["planting"]` indexes `conditions`."""

    def __init__(self, plants: np.ndarray, names: tuple[str, ...], conditions: Sequence[Condition]) -> None:
        self.plants = plants
        self.table = species_table(names)
        self.conditions = table_of(Condition, conditions)
        kind, stand = self._traits(np.arange(len(plants)))
        rng = KeyedRandom(np.ascontiguousarray(plants["key"]), "habit")
        self.age = np.minimum(plants["age"], kind.max_leaves)
        self.stem_scale = plants["size"] * 1.5**stand.stretch
        self.crown = kind.crown * self.stem_scale * rng.uniform(0.7, 1.3)
        self.posture = np.radians(rng.bell(7) * kind.disorder - stand.droop - 15 * stand.wilt)
        self.lean, self.lean_yaw = np.radians(rng.uniform(0, 14)) * kind.disorder, rng.uniform(0, 2 * np.pi)
        self.handedness = np.where(rng.chance(0.5), 1, -1)
        self.breadth = stand.breadth * rng.factor(0.12)
        self.chlorophyll = kind.chlorophyll * stand.chlorophyll * rng.factor(stand.colour_spread)
        self.chlorophyll *= 1 - 0.4 * plants["lag"]
        self.anthocyanin = (kind.anthocyanin + stand.redness) * rng.factor(3 * stand.colour_spread)
        self.wax = (kind.wax + stand.wax) * rng.factor(2 * stand.colour_spread)

    def grow(self, photo_leaves: bool) -> np.ndarray:
        axes = self._axes()
        leaves = self._true_leaves(axes)
        if photo_leaves:
            leaves["sheet"][(leaves["label"] == CROP) & (leaves["sheet"] != cards.STEM)] = cards.PHOTO_LEAF
        stems = axes.stems.compress(axes.stems["length"] > np.where(axes.side, 0.004, 0.02))
        stems = crossed(stems, (stems["pitch"] > 1) & (stems["length"] > 0.04))
        return cards.concatenate([leaves, self._cotyledons(axes), stems, self._flowers(axes), self._planes()])

    def _traits(self, plant: np.ndarray) -> tuple[Columns, Columns]:
        species, planting = self.plants["species"][plant], self.plants["planting"][plant]
        return Columns(self.table, species), Columns(self.conditions, planting)

    def _axes(self) -> Axes:
        kind, _ = self._traits(np.arange(len(self.plants)))
        shoots = np.clip(np.ceil((self.age - kind.shoots_from) * 1.2), 0, kind.shoots)
        plant, number = ranks((1 + shoots) * ~self.plants["flat"])
        kind, _ = self._traits(plant)
        keys = child_keys(self.plants["key"][plant], number)
        rng, side = KeyedRandom(keys, "axis"), number > 0
        shoot_age = (self.age[plant] - kind.shoots_from - (number - 1) * 0.5) * rng.uniform(0.6, 1) + 1.5
        age = np.where(side, shoot_age, np.maximum(self.age[plant], 0))
        heading = self.plants["heading"][plant] + number * 2.4 + rng.bell(0.35) * side
        internode = np.where(side, kind.shoot_internode, kind.internode) * rng.uniform(0.75, 1.3)
        internode *= self.stem_scale[plant]
        nodes, bare = age / np.minimum(kind.whorl, 2), np.where(side, 0.4 * internode, self.crown[plant])
        length = bare + internode * np.maximum(nodes - 0.7, 0) * 0.85 + 1e-5
        shoot_pitch = np.radians(kind.shoot_pitch) * rng.uniform(0.3, 1.5)
        stems = self._tissue(
            plant,
            rng,
            origin=np.stack([self.plants["x"][plant], self.plants["y"][plant], 0 * age], 1),
            yaw=np.where(side, heading, self.lean_yaw[plant]),
            pitch=np.where(side, shoot_pitch, np.pi / 2 - self.lean[plant]),
            arch=np.radians(np.where(side, -kind.shoot_bend, kind.stem_bend)) * rng.uniform(0, 2),
            sway=rng.bell(0.13) * side,
            length=length,
            breadth=(kind.stem_width * self.plants["size"][plant] * (1 + 7 * length)) / length,
            sheet=cards.STEM,
        )
        stems["chlorophyll"] *= 0.6
        stems["anthocyanin"] *= 2.5
        main = np.arange(len(plant)) - number
        fork = bare[main] + kind.shoot_rise * (number - 1) * internode[main] / np.minimum(kind.whorl, 2)
        stems["origin"] = midrib_at(stems.take(main), np.minimum(fork / length[main], 1) * side)
        return Axes(stems, keys, side, age, heading, bare, internode)

    def _true_leaves(self, axes: Axes) -> np.ndarray:
        kind, _ = self._traits(axes.stems["plant"])
        in_pairs = np.where(axes.side | (kind.whorl > 1), 0, 2 * kind.pairs)
        nodes = np.ceil(axes.age / np.minimum(kind.whorl, 2))
        axis, rank = ranks(np.where(axes.age < in_pairs, 2 * np.ceil(axes.age / 2), nodes * kind.whorl))
        plant, side = axes.stems["plant"][axis], axes.side[axis]
        kind, stand = self._traits(plant)
        keys = child_keys(axes.keys[axis], rank)
        rng = KeyedRandom(keys, "leaf")

        paired = rank < in_pairs[axis]
        node, seat = np.divmod(rank, kind.whorl)
        born = np.where(paired, rank - 0.8 * (rank % 2), node * np.minimum(kind.whorl, 2))
        age = np.maximum(axes.age[axis] - born, 0.15)
        grown, old = expansion(age, kind.growth), 1 - np.exp(-age / (1.4 * kind.growth))
        spiral = np.radians(kind.divergence) * node + seat * 2 * np.pi / kind.whorl
        around = np.where(paired, (rank // 2 + 2 * (rank % 2)) * np.pi / 2, spiral)
        yaw = axes.heading[axis] + around * self.handedness[plant] + rng.bell(0.2) * kind.disorder
        pitch = kind.pitch_young + (kind.pitch_old - kind.pitch_young) * old + rng.bell(8) * kind.disorder

        at = (self.plants["species"][plant], np.minimum(born + side * 2, MAX_RANK - 1).astype(int))
        shape = Columns(self.table, at)
        length = shape.length * grown * np.where(side, kind.shoot_leaf, 1)
        leaves = self._leaves(plant, rng, yaw, np.radians(pitch), length, 0.35 + 0.65 * old, shape.shape)
        # Internodes near the tip have not stretched yet, so young leaves crowd there.
        up_stem = axes.bare[axis] + axes.internode[axis] * np.where(paired, rank // 2 * 2, node)
        leaves["origin"] = midrib_at(
            axes.stems.take(axis), np.minimum(up_stem / axes.stems["length"][axis], 1)
        )
        leaves["ruffle"] = shape.ruffle * rng.uniform(0.4, 1.4)
        leaves["fold"] *= 1.7 - grown
        leaves["sheath"] = kind.sheath * (1.3 - 0.6 * grown)
        leaves["meander"] = rng.bell(kind.meander)
        leaves["kink_at"] = rng.uniform(0.3, 0.75)
        leaves["kink"] = rng.chance(kind.kinks * old) * rng.uniform(0.5, 1.5)
        leaves["chlorophyll"] *= 0.68 + 0.38 * grown
        self._wither(leaves, rng, rng.chance(stand.yellowing) * np.clip(age / kind.growth / 2 - 0.8, 0, 1))
        kept = ~rng.chance(kind.loss)
        shape = Columns(self.table, (at[0][kept], at[1][kept]))
        return with_leaflets(leaves.compress(kept), keys[kept], shape, grown[kept], stand.wilt[kept])

    def _cotyledons(self, axes: Axes) -> np.ndarray:
        stems = axes.stems.compress(~axes.side)
        kind, _ = self._traits(stems["plant"])
        axis, seat = ranks(
            2 * ((kind.cotyledon_width > 0) & (self.age[stems["plant"]] < kind.cotyledons_until))
        )
        stems = stems.take(axis)
        plant = stems["plant"]
        kind, stand = self._traits(plant)
        rng, age = KeyedRandom(child_keys(self.plants["key"][plant], seat), "cotyledon"), self.age[plant]
        yaw = self.plants["heading"][plant] + (seat + 0.5) * np.pi + rng.bell(0.24)
        pitch = np.radians(np.interp(age, (-1, 0, 3), (50, 28, 12)) + rng.bell(9))
        leaves = self._leaves(
            plant, rng, yaw, pitch, kind.cotyledon_length * cotyledon_expansion(age), 0.8, 0
        )
        leaves["origin"] = midrib_at(stems, np.minimum(0.9 * self.crown[plant] / stems["length"], 1))
        leaves["fold"] *= rng.uniform(-1, 0.7)
        leaves["sway"] *= 2
        self._wither(leaves, rng, rng.chance(2 * stand.yellowing) * np.clip(age / 4 - 0.7, 0, 1))
        return leaves

    def _leaves(
        self,
        plant: np.ndarray,
        rng: KeyedRandom,
        yaw: np.ndarray,
        pitch: np.ndarray,
        length: np.ndarray,
        arched: np.ndarray | float,
        shape: np.ndarray | int,
    ) -> np.ndarray:
        kind, stand = self._traits(plant)
        pitch = pitch + self.posture[plant] - self.lean[plant] * np.cos(yaw - self.lean_yaw[plant])
        return self._tissue(
            plant,
            rng,
            yaw=yaw,
            length=length * self.plants["size"][plant] * rng.factor(kind.length_spread),
            breadth=self.breadth[plant] * rng.factor(0.08),
            pitch=np.clip(pitch, 0.03, 1.5),
            arch=np.radians(kind.arch + 50 * stand.wilt) * arched * rng.uniform(0.3, 1.7),
            twist=rng.bell(np.radians(kind.twist + 20 * stand.wilt)),
            roll=rng.bell(np.radians(kind.twist) * 0.8),
            fold=np.radians(kind.fold + 20 * stand.wilt) * rng.uniform(-0.3, 2.0),
            sway=rng.bell(kind.sway),
            crinkle=stand.crinkle * rng.factor(0.2),
            stretch=0.8 * stand.stretch,
            sheet=self._sheet(plant, shape),
            damaged=rng.chance(stand.holes),
        )

    def _flowers(self, axes: Axes) -> np.ndarray:
        """Each is a level card over the tip of its stem."""
        kind, _ = self._traits(axes.stems["plant"])
        opened = (
            self.age[axes.stems["plant"]] - kind.flowers_from
            >= 2 * KeyedRandom(axes.keys, "bud").uniform() * axes.side
        )
        stems, rng = axes.stems[opened], KeyedRandom(axes.keys[opened], "flower")
        plant = stems["plant"]
        kind, _ = self._traits(plant)
        size, yaw = (
            kind.flower_size * self.plants["size"][plant] * rng.factor(0.15),
            rng.uniform(0, 2 * np.pi),
        )
        origin = midrib_at(stems, 1.0) + size[:, None] * ((0, 0, 0.5) - direction(yaw) / 2)
        origin[:, 2] += 0.008
        pose = {"origin": origin, "yaw": yaw, "length": size, "pitch": rng.bell(0.25), "roll": rng.bell(0.25)}
        petals = dict(
            zip(("chlorophyll", "anthocyanin", "wax", "tone"), _PETALS[kind.petal_colour].T, strict=True)
        )
        return self._tissue(plant, rng, **pose, **petals, gloss=0.1, sheet=self._sheet(plant, FLOWER_SHEET))

    def _planes(self) -> np.ndarray:
        """A plane's length scales its picture's own size, and its origin is its centre."""
        plant = np.flatnonzero(self.plants["flat"])
        flat = self.plants[plant]
        rng = KeyedRandom(flat["key"].copy(), "plane")
        origin = np.stack([flat["x"], flat["y"], rng.uniform(0.004, 0.01)], 1)
        return self._tissue(
            plant, rng, origin=origin, yaw=flat["heading"], length=flat["size"], sheet=cards.PLANE
        )

    def _sheet(self, plant: np.ndarray, organ: np.ndarray | int) -> np.ndarray:
        return len(cards.COMMON_SHEETS) + cards.SHEETS_PER_SPECIES * self.plants["species"][plant] + organ

    def _tissue(self, plant: np.ndarray, rng: KeyedRandom, **shape: object) -> np.ndarray:
        kind, stand = self._traits(plant)
        look = {
            "pick": rng.uniform(),
            "chlorophyll": self.chlorophyll[plant] * rng.factor(0.5 * stand.colour_spread),
            "tone": stand.brightness * rng.factor(0.6 * stand.colour_spread),
            "anthocyanin": self.anthocyanin[plant],
            "wax": self.wax[plant],
            "dust": np.minimum(stand.dust * rng.uniform(0, 2), 1),
            "gloss": kind.gloss * stand.gloss * rng.uniform(0.7, 1.3),
            "label": self.plants["label"][plant],
            "plant": plant,
        }
        return make_cards(len(plant), **{**look, **shape})

    @staticmethod
    def _wither(leaves: np.ndarray, rng: KeyedRandom, readiness: np.ndarray) -> None:
        withered = readiness * rng.uniform(0.3, 1)
        leaves["chlorophyll"] *= 1 - 0.85 * withered
        leaves["dry"] = 0.6 * withered**3
