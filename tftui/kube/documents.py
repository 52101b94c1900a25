"""Small helpers for decoded objects."""

from typing import Any

import msgspec

from tftui.kube.cluster import Cluster, Document, Query
from tftui.kube.errors import NotFoundError
from tftui.kube.resources import Resource


def dig(document: object, *path: str, default: Any = None) -> Any:
    """The value at `path`, or `default` if a step is missing, null or not a mapping."""
    for key in path:
        if not isinstance(document, dict):
            return default
        document = document.get(key)
    return default if document is None else document


def decode(raw: bytes) -> Document:
    return msgspec.json.decode(raw, type=Document)


async def list_documents(cluster: Cluster, query: Query) -> list[Document]:
    return [decode(raw) for raw in (await cluster.list_page(query)).items]


async def find(cluster: Cluster, resource: Resource, namespace: str | None, name: str) -> Document | None:
    """The object, or None if it does not exist. Forbidden is still an error."""
    try:
        return await cluster.get(resource, namespace, name)
    except NotFoundError:
        return None
