"""Models, the built-in one included, and which of them is served."""

from pathlib import Path

from faceplate.store.base import Store
from faceplate.store.folder import FolderStore
from faceplate.store.items import Items, list_items
from faceplate.store.records import encode_records, find_record
from faceplate.v1.items_pb2 import Item
from faceplate.v1.trainer_pb2 import Model, Promotions

STARTER = "starter"
# The fields of a model that hold the keys of its files.
FILES = ("onnx", "onnx_int8", "judge", "weights", "rehearsal")
# The package holds the starter as a store of one item.
PACKAGED = FolderStore(Path(__file__).parents[1] / "starter")
_PROMOTIONS = "models/_served/promotions.json"  # No item's name starts with an underscore.


class Models:
    def __init__(self, store: Store) -> None:
        self._store = store
        self.items = Items(store, "model", Model)

    def get(self, name: str) -> Model:
        """An empty name means the served model."""
        name = name or self.served()
        return (Items(PACKAGED, "model", Model) if name == STARTER else self.items).get(name)

    def load(self, key: str) -> bytes:
        """Read one of the files that a model names."""
        return (PACKAGED if key.startswith(f"models/{STARTER}/") else self._store).load(key)

    def copy_files(self, model: Model, store: Store, name: str) -> None:
        """Give a model files of its own under another name, in any store."""
        for field in FILES:
            if key := getattr(model, field):
                setattr(model, field, store.save(f"models/{name}", Path(key).suffix, self.load(key)))
        model.name = model.request.name = name
        for scores in (model.validation, model.test):
            if scores.model:
                scores.model = name

    def served(self) -> str:
        return [STARTER, *self.promotions()][-1]

    def promotions(self) -> list[str]:
        return list((find_record(self._store, _PROMOTIONS, Promotions) or Promotions()).models)

    def has_promotions(self) -> bool:
        """Once true, this stays so, even after every rollback."""
        return self._store.find(_PROMOTIONS) is not None

    def set_promotions(self, names: list[str]) -> None:
        self._store.put(_PROMOTIONS, encode_records(Promotions(models=names)))


def overview(store: Store) -> list[Item]:
    """List the starter and then every stored item, and mark the model that is served."""
    items = [Item(name=STARTER, kind="model", owner="trainer", finished=True, summary="built in"), *list_items(store)]
    served = Models(store).served()
    for item in items:
        item.served = item.name == served
    return items
