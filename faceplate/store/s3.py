"""A store on MinIO or any other S3 server that supports conditional writes."""

import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from urllib.parse import urlsplit

import urllib3
from minio import Minio
from minio.deleteobjects import DeleteObject
from minio.error import MinioException, S3Error

from faceplate.errors import InvalidInput, Refused, Unavailable
from faceplate.settings import Settings
from faceplate.store.base import BUCKETS, Store

_REFUSALS = {"AccessDenied", "InvalidAccessKeyId", "SignatureDoesNotMatch"}
_SERVER_FAULTS = [500, 502, 503, 504]
# A MinIO that is stopping or starting asks for a wait of minutes, which would outlast our callers' deadlines.
_RETRIES = urllib3.Retry(
    total=3, read=1, backoff_factor=0.2, status_forcelist=_SERVER_FAULTS, respect_retry_after_header=False
)


class S3Store(Store):
    """At `http[s]://HOST[:PORT][/PREFIX]`, in buckets named PREFIX-renders and so on, which it makes."""

    def __init__(self, settings: Settings) -> None:
        address = urlsplit(settings.store)
        keys = settings.store_access_key, settings.store_secret_key
        if address.scheme not in ("http", "https") or not address.hostname or address.username or not all(keys):
            raise InvalidInput(
                "FACEPLATE_STORE must be a folder, or an S3 address such as https://HOST:9000/PREFIX "
                "with its keys in FACEPLATE_STORE_ACCESS_KEY and FACEPLATE_STORE_SECRET_KEY."
            )
        self._address = settings.store
        self._prefix = address.path.strip("/") or "faceplate"
        self._has_buckets = False
        # minio's own pool waits five minutes for a dead server.
        self._http = urllib3.PoolManager(
            maxsize=32,
            timeout=urllib3.Timeout(connect=3, read=30),
            retries=_RETRIES,
        )
        if sys.platform != "win32":  # A forked process must not speak on its parent's connections.
            os.register_at_fork(after_in_child=self._http.clear)
        self._minio = Minio(
            address.netloc,
            *keys,
            secure=address.scheme == "https",
            region=settings.store_region,
            http_client=self._http,
        )

    def put(self, key: str, data: bytes, durable: bool = True) -> None:
        with self._at(key) as (bucket, name):
            self._minio.put_object(bucket, name, io.BytesIO(data), len(data))

    def flush(self, folder: str) -> None:
        """S3 acknowledges only what is durable."""

    def create(self, key: str, data: bytes) -> bool:
        with self._at(key) as (bucket, name):
            # put_object would turn this header into metadata, and overwrite.
            url = self._minio.presigned_put_object(bucket, name, timedelta(minutes=10))
            # S3 answers 409 to the loser of a close race, who should ask again.
            retries = _RETRIES.new(status_forcelist=[409, *_SERVER_FAULTS])
            reply = self._http.request("PUT", url, body=data, headers={"If-None-Match": "*"}, retries=retries)
            if reply.status not in (200, 412):
                raise S3Error.fromxml(reply)
            return reply.status == 200

    def find(self, key: str) -> bytes | None:
        with self._at(key) as (bucket, name):
            try:
                return self._minio.get_object(bucket, name).data
            except S3Error as error:
                if error.code == "NoSuchKey":
                    return None
                raise

    def keys(self, folder: str) -> Iterator[str]:
        with self._at(f"{folder}/") as (bucket, prefix):
            for entry in self._minio.list_objects(bucket, prefix, recursive=True):
                yield f"{folder.partition('/')[0]}/{entry.object_name}"

    def delete(self, key: str) -> None:
        with self._at(key) as (bucket, name):
            self._minio.remove_object(bucket, name)

    def clear(self, folder: str) -> None:
        with self._at(folder) as (bucket, _):
            doomed = (DeleteObject(key.partition("/")[2]) for key in self.keys(folder))
            for failure in self._minio.remove_objects(bucket, doomed):
                raise Unavailable(f"The store could not delete {failure.name}: {failure.message}")

    @contextmanager
    def _at(self, key: str) -> Iterator[tuple[str, str]]:
        """Give a key's bucket and object name, and put what goes wrong into our words."""
        bucket, _, name = key.partition("/")
        try:
            self._make_buckets()
            yield f"{self._prefix}-{bucket}", name
        except S3Error as error:
            if error.code in _REFUSALS:
                raise Refused(
                    f"The store at {self._address} refused us ({error.code}). "
                    "Check FACEPLATE_STORE_ACCESS_KEY and FACEPLATE_STORE_SECRET_KEY."
                ) from None
            raise Unavailable(f"The store at {self._address} failed: {error.message}") from None
        except (MinioException, urllib3.exceptions.HTTPError):
            # The cause is not chained, because it may quote a presigned address.
            raise Unavailable(
                f"The store at {self._address} does not answer. Repeat the command when it is back."
            ) from None

    def _make_buckets(self) -> None:
        if self._has_buckets:
            return
        for bucket in (f"{self._prefix}-{name}" for name in BUCKETS):
            try:
                if not self._minio.bucket_exists(bucket):
                    self._minio.make_bucket(bucket)
            except ValueError as error:
                raise InvalidInput(f"The prefix in FACEPLATE_STORE is not usable: {error}.") from None
            except S3Error as error:
                if error.code != "BucketAlreadyOwnedByYou":
                    raise
        self._has_buckets = True
