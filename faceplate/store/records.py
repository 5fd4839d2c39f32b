"""Protobuf messages in the store, as JSON with a format version and a checksum."""

import hashlib
import json
from typing import Any, TypeVar

from google.protobuf import json_format
from google.protobuf.message import Message

from faceplate.errors import Refused
from faceplate.store.base import Store, damaged

FORMAT = 1
RecordT = TypeVar("RecordT", bound=Message)


def encode_records(*records: Message) -> bytes:
    """Encode messages of different types together. Type and field names are part of the stored format."""
    body = {
        record.DESCRIPTOR.name: json_format.MessageToDict(record, preserving_proto_field_name=True)
        for record in records
    }
    return json.dumps({"format": FORMAT, "sha256": _checksum(body), "records": body}).encode()


def find_record(store: Store, key: str, kind: type[RecordT]) -> RecordT | None:
    """Return the record of this type among those under a key, if there is one."""
    data = store.find(key)
    if data is None:
        return None
    try:
        envelope = json.loads(data)
        if envelope["format"] > FORMAT:
            raise Refused(f"{key} was stored by a newer faceplate. Upgrade this one.")
        if envelope["sha256"] != _checksum(envelope["records"]):
            raise damaged(key)
        fields = envelope["records"].get(kind.DESCRIPTOR.name)
        # During a rolling upgrade, newer replicas store fields that older ones do not know.
        return None if fields is None else json_format.ParseDict(fields, kind(), ignore_unknown_fields=True)
    except (ValueError, KeyError, TypeError, json_format.ParseError) as error:
        raise damaged(key) from error


def _checksum(body: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(body, sort_keys=True).encode()).hexdigest()
