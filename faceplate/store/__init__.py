"""The only state that services keep: objects under keys such as `renders/NAME/...`, in a folder or in S3."""

from faceplate.settings import Settings
from faceplate.store.base import BUCKETS, Store
from faceplate.store.folder import FolderStore

__all__ = ["BUCKETS", "Store", "open_store"]


def open_store(settings: Settings) -> Store:
    if settings.store_folder:
        return FolderStore(settings.store_folder)
    from faceplate.store.s3 import S3Store  # Slow to import, and the default store does without.

    return S3Store(settings)
