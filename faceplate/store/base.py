"""What every store offers."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Iterator

from faceplate.errors import Corrupt, NotFound

# A key is BUCKET/ITEM/REST, so deleting an item is the same in every bucket. `items` holds the manifests.
BUCKETS = ("items", "uploads", "assets", "renders", "datasets", "models")
_WAY_OUT = "Repeat the command that made it. If that does not mend it, restore a backup, or delete its item first."


class Store(ABC):
    """An object is seen whole or not at all. A store that cannot be reached raises `Unavailable`."""

    @abstractmethod
    def put(self, key: str, data: bytes, durable: bool = True) -> None:
        """A write that is not `durable` is quicker, but a power cut may damage it until its folder is flushed."""

    @abstractmethod
    def flush(self, folder: str) -> None:
        """Make everything under a folder durable."""

    @abstractmethod
    def create(self, key: str, data: bytes) -> bool:
        """Write unless the key exists, and say whether this call did. Of racing writers, exactly one does."""

    @abstractmethod
    def find(self, key: str) -> bytes | None: ...

    @abstractmethod
    def keys(self, folder: str) -> Iterator[str]:
        """Yield every key at any depth under a folder, which has no trailing slash, in no set order."""

    @abstractmethod
    def delete(self, key: str) -> None:
        """Delete one object, if it exists."""

    @abstractmethod
    def clear(self, folder: str) -> None:
        """Delete everything under a folder."""

    def get(self, key: str) -> bytes:
        data = self.find(key)
        if data is None:
            raise NotFound(f"The store has no {key}. {_WAY_OUT}")
        return data

    def save(self, folder: str, suffix: str, data: bytes, durable: bool = True) -> str:
        """Write under a key that holds the checksum, so that no rival writer can change it. Return the key."""
        key = f"{folder}/{hashlib.sha256(data).hexdigest()}{suffix}"
        self.put(key, data, durable)
        return key

    def load(self, key: str) -> bytes:
        """Read what `save` wrote, and check it."""
        data = self.get(key)
        if not key.rpartition("/")[2].startswith(hashlib.sha256(data).hexdigest()):
            raise damaged(key)
        return data


def damaged(key: str) -> Corrupt:
    return Corrupt(f"{key} in the store is damaged. {_WAY_OUT}")
