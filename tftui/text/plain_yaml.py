"""YAML that holds no more than JSON can. Reading it follows no alias and builds no object."""

from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any

import msgspec
import yaml

from tftui.text.decode import DamagedError

_DEEPEST = 110
_CONSTRUCTED = tuple(f"tag:yaml.org,2002:{name}" for name in ("null", "bool", "int", "float"))
_LONGEST_NUMBER = 32
_LONGEST_REMEMBERED = 100

_Loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_Dumper = getattr(yaml, "CSafeDumper", yaml.SafeDumper)
_schema: Any = yaml.SafeLoader("")


def dump_yaml(value: object, block: Callable[[str], str] = str) -> bytes:
    """Keys keep their order and lines are not folded. A text of several lines goes through `block`."""
    events: list[yaml.Event] = [yaml.StreamStartEvent(), yaml.DocumentStartEvent(explicit=False)]
    events += _events(msgspec.to_builtins(value), block)
    events += [yaml.DocumentEndEvent(explicit=False), yaml.StreamEndEvent()]
    text = yaml.emit(events, Dumper=_Dumper, allow_unicode=True, width=1 << 30)
    # libyaml escapes an emoji, and with it all the text's line ends. PyYAML does not, but loses a NEL.
    if "\\U000" in text and "\\N" not in text:
        text = yaml.emit(events, Dumper=yaml.SafeDumper, allow_unicode=True, width=1 << 30)
    return str(text).encode()


def _events(value: Any, block: Callable[[str], str]) -> Iterator[yaml.Event]:
    """`yaml.dump` would work out how to write each repeated key and word again, which is most of its time."""
    if isinstance(value, dict):
        yield yaml.MappingStartEvent(None, None, True)
        for key, item in value.items():
            yield _scalar(key, block)
            yield from _events(item, block)
        yield yaml.MappingEndEvent()
    elif isinstance(value, list | tuple):
        yield yaml.SequenceStartEvent(None, None, True)
        for item in value:
            yield from _events(item, block)
        yield yaml.SequenceEndEvent()
    else:
        yield _scalar(value, block)


def _scalar(value: object, block: Callable[[str], str]) -> yaml.ScalarEvent:
    if isinstance(value, str):
        if "\n" in value:
            return yaml.ScalarEvent(None, None, (False, True), block(value), style="|")
        if len(value) > _LONGEST_REMEMBERED:
            return _one_line.__wrapped__(value)
    return _one_line(value)


@lru_cache(maxsize=1024, typed=True)
def _one_line(value: object) -> yaml.ScalarEvent:
    node = yaml.representer.SafeRepresenter().represent_data(value)
    reads_back_bare = _tag_of_bare(node.value) == node.tag
    return yaml.ScalarEvent(None, node.tag, (reads_back_bare, isinstance(value, str)), node.value)


def _tag_of_bare(text: str) -> str:
    return str(_schema.resolve(yaml.ScalarNode, text, (True, False)))


def load_yaml(data: bytes) -> Any:
    loader = _Loader(data)
    try:
        while not isinstance(event := loader.get_event(), yaml.NodeEvent | None):
            pass
        return event and _value(loader, event, 0)
    except (yaml.YAMLError, ValueError) as error:
        raise DamagedError(f"it is not YAML ({getattr(error, 'problem', None) or 'bad text'})") from None
    finally:
        loader.dispose()


def _value(loader: Any, event: Any, depth: int) -> Any:
    if isinstance(event, yaml.ScalarEvent):
        is_short_and_bare = event.implicit[0] and len(event.value) <= _LONGEST_NUMBER
        return _read_bare(event.value) if is_short_and_bare else event.value
    if depth > _DEEPEST or isinstance(event, yaml.AliasEvent):
        raise DamagedError("it holds an alias, or is nested too deeply")
    items = []
    while not isinstance(inner := loader.get_event(), yaml.CollectionEndEvent):
        items.append(_value(loader, inner, depth + 1))
    if isinstance(event, yaml.SequenceStartEvent):
        return items
    return dict(zip(map(str, items[::2]), items[1::2], strict=True))


@lru_cache(maxsize=1024)
def _read_bare(text: str) -> Any:
    tag = _tag_of_bare(text)
    return (
        _schema.yaml_constructors[tag](_schema, yaml.ScalarNode(tag, text)) if tag in _CONSTRUCTED else text
    )
