"""Recipes: what to render, as the user writes it in TOML."""

import difflib
import tomllib
from collections.abc import Collection, Mapping
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from faceplate.classes import class_key
from faceplate.errors import InvalidInput
from faceplate_renderer.catalogue import CLASS_SHARES, LOOKALIKES, STYLES
from faceplate_renderer.catalogue.style import COLOURS, ORIENTATIONS
from faceplate_renderer.rooms.settings import SETTINGS

DISTANCES = {"close": 19.0, "near": 37, "mid": 33, "far": 11}
LIGHTS = {"daylight": 34.0, "warm": 27, "cold": 21, "dim": 8, "flash": 10}
MAX_WALK_FRAMES = 300
OTHERS = "others"
"""In a table of weights, the key that stands for every name not listed."""

Weights = dict[str, Annotated[float, Field(ge=0, le=1e6)]]
Own = Mapping[str, Collection[str]]
"""The user's own names, by table: the classes of added assets, and the assets as styles."""
_LOOKALIKES_PER_FIXTURE = 0.9
_FEWEST_FIXTURES = 12
_Side = Annotated[int, Field(ge=64, le=4096)]
# The client uploads these files, and a run names them by their checksum, wherever they were.
_Paths = Annotated[
    list[str], BeforeValidator(lambda paths: [paths] if isinstance(paths, str) else paths), Field(exclude=True)
]
_CHOICES: dict[str, Collection[str]] = {
    "classes": [*CLASS_SHARES, *LOOKALIKES],
    "styles": [style.name for style in STYLES],
    "colours": COLOURS,
    "orientations": ORIENTATIONS,
    "rooms": list(dict.fromkeys([*(setting.room for setting in SETTINGS.values()), *SETTINGS])),
    "distances": DISTANCES,
    "lights": LIGHTS,
}


class Recipe(BaseModel):
    """Each weight multiplies the built-in share of what it names."""

    model_config = ConfigDict(extra="forbid", frozen=True, strict=True)

    width: _Side = 640
    height: _Side = 480
    engine: Annotated[Literal["auto", "cycles", "eevee"], BeforeValidator(lambda name: str(name).lower())] = "auto"
    samples: int = Field(2, ge=1, le=4096)
    fixture_samples: int = Field(8, ge=1, le=4096)
    views_per_room: int = Field(8, ge=1, le=100)
    fixtures_per_room: int = Field(44, ge=1, le=200)
    lookalikes_per_room: int | None = Field(None, ge=0, le=200)
    empty_share: float = Field(0.08, ge=0, le=1)

    classes: Weights = {}
    styles: Weights = {}
    colours: Weights = {}
    orientations: Weights = {}
    rooms: Weights = {}
    distances: Weights = {}
    lights: Weights = {}

    textures: _Paths = []
    hdris: _Paths = []
    furniture: _Paths = []

    @property
    def effort(self) -> float:
        """About how many default frames one frame costs."""
        return self.width * self.height * (self.samples + self.fixture_samples / 10) / (640 * 480 * 3)

    def class_shares(self) -> dict[str, float]:
        """Return the classes that are labelled. Any but the built-in ones must be named."""
        named = [label for label in (*LOOKALIKES, *self.classes) if label in self.classes and label != OTHERS]
        return reweighted(CLASS_SHARES | {label: CLASS_SHARES.get(label, 10.0) for label in named}, self.classes)

    @property
    def lookalike_count(self) -> int:
        usual = round(self.fixtures_per_room * _LOOKALIKES_PER_FIXTURE)
        return usual if self.lookalikes_per_room is None else self.lookalikes_per_room

    def setting_shares(self) -> dict[str, float]:
        by_setting = {name: self.rooms[each.room] for name, each in SETTINGS.items() if each.room in self.rooms}
        return reweighted({name: setting.weight for name, setting in SETTINGS.items()}, by_setting | self.rooms)

    def file_keys(self) -> list[str]:
        return [key for key in ("textures", "hdris", "furniture") if getattr(self, key)]

    def only(self, classes: Collection[str], own_classes: Collection[str] = ()) -> "Recipe":
        """Return this recipe narrowed to some classes, which do not take over the places of the others."""
        labels = _named("The class", dict.fromkeys(map(class_key, classes)), [*_CHOICES["classes"], *own_classes])
        kept = {label: self.classes.get(label) or 1.0 for label in labels}
        narrowed = self.model_copy(update={"classes": kept | {OTHERS: 0.0}})
        share = min(1, sum(narrowed.class_shares().values()) / sum(CLASS_SHARES.values()))
        count = max(_FEWEST_FIXTURES, round(self.fixtures_per_room * share))
        return narrowed.defaulting(fixtures_per_room=count, lookalikes_per_room=self.lookalike_count)

    def defaulting(self, **values: object) -> "Recipe":
        """Return this recipe with other values for keys that nothing has set."""
        return self.model_copy(update={key: value for key, value in values.items() if key not in self.model_fields_set})


def reweighted(shares: Mapping[str, float], weights: Mapping[str, float]) -> dict[str, float]:
    """Return the shares times a recipe's weights, without those that come to nothing."""
    products = {name: share * weights.get(name, weights.get(OTHERS, 1)) for name, share in shares.items()}
    return {name: product for name, product in products.items() if product > 0}


def parse_recipe(text: str, own: Own | None = None) -> Recipe:
    own = own or {}
    try:
        table = tomllib.loads(text.removeprefix("\ufeff"))
    except tomllib.TOMLDecodeError as error:
        raise InvalidInput(f"The recipe is not valid TOML: {error}.") from None
    table = _named("Recipe key", table, Recipe.model_fields)
    for key, choices in _CHOICES.items():
        if isinstance(table.get(key), dict):
            table[key] = _named(f"Recipe key {key}:", table[key], [*choices, *own.get(key, ()), OTHERS])
    try:
        recipe = Recipe.model_validate(table)
    except ValidationError as error:
        faults = [f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors()]
        raise InvalidInput(f"Recipe key {'; '.join(faults)}.") from None
    new = dict.fromkeys(sorted(set(own.get("classes", ())) - set(CLASS_SHARES)), recipe.classes.get(OTHERS, 1.0))
    return _checked(recipe.model_copy(update={"classes": new | recipe.classes}), own)


def _named(where: str, table: Mapping[str, Any], choices: Collection[str]) -> dict[str, Any]:
    """Return a table with its keys spelt our way and sorted, or refuse one that is none of the choices."""
    known: dict[str, Any] = {}
    for written, value in table.items():
        name = class_key(written)
        name = name if name in choices else name.replace("color", "colour").replace("gray", "grey")
        if name not in choices and name in Recipe.model_fields:
            raise InvalidInput(f"{where} {written!r} belongs above the first table.")
        if name not in choices:
            close = difflib.get_close_matches(name, choices, 1)
            hint = f"Did you mean {close[0]}?" if close else f"Choose from {', '.join(choices)}."
            raise InvalidInput(f"{where} {written[:80]!r} is not known. {hint}")
        if name in known:
            raise InvalidInput(f"{where} {name!r} is given twice. Keep one.")
        known[name] = value
    return dict(sorted(known.items()))


def _checked(recipe: Recipe, own: Own) -> Recipe:
    """Refuse weights that leave nothing to choose."""
    for key in ("styles", "colours", "orientations", "distances", "lights"):
        if not reweighted(dict.fromkeys([*_CHOICES[key], *own.get(key, ())], 1), getattr(recipe, key)):
            raise InvalidInput(f"Recipe key {key}: every weight is 0. Raise one.")
    for key, shares in (("classes", recipe.class_shares()), ("rooms", recipe.setting_shares())):
        if not shares:
            raise InvalidInput(f"Recipe key {key}: every weight is 0. Raise one.")
    return recipe
