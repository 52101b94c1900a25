"""YAML that holds no more than JSON can. Reading it follows no alias and builds no object."""

from typing import Any

import msgspec
import yaml

from tftui.text.decode import DamagedError

_DEEPEST = 110
_CONSTRUCTED = tuple(f"tag:yaml.org,2002:{name}" for name in ("null", "bool", "int", "float"))
_LONGEST_NUMBER = 32

_Loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


class _Dumper(getattr(yaml, "CSafeDumper", yaml.SafeDumper)):  # type: ignore[misc]
    def ignore_aliases(self, _data: object) -> bool:
        return True

    def represent_text(self, text: str) -> Any:
        return self.represent_scalar("tag:yaml.org,2002:str", text, "|" if "\n" in text else None)


_Dumper.add_representer(str, _Dumper.represent_text)


def dump_yaml(value: object) -> bytes:
    plain = msgspec.to_builtins(value)
    return yaml.dump(plain, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=1 << 30).encode()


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
        if event.implicit[0] and len(event.value) <= _LONGEST_NUMBER:
            tag = loader.resolve(yaml.ScalarNode, event.value, event.implicit)
            if tag in _CONSTRUCTED:
                return loader.yaml_constructors[tag](loader, yaml.ScalarNode(tag, event.value))
        return event.value
    if depth > _DEEPEST or isinstance(event, yaml.AliasEvent):
        raise DamagedError("it holds an alias, or is nested too deeply")
    items = []
    while not isinstance(inner := loader.get_event(), yaml.CollectionEndEvent):
        items.append(_value(loader, inner, depth + 1))
    if isinstance(event, yaml.SequenceStartEvent):
        return items
    return dict(zip(map(str, items[::2]), items[1::2], strict=True))
