"""Reads YAML as mappings that know their lines, lists, and text.

Every scalar stays text until a setting says what it should be, so YAML's own guesses (010 is eight,
1:2:7 is 3727, 1e-3 is a word) never apply.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from neurosc.config.commas import decimal_comma, splits_a_number
from neurosc.errors import ConfigError

MAX_BYTES = 10_000_000
MAX_DEPTH = 20
MAX_MERGED_KEYS = 100_000

_NULLS = ("", "~", "null", "Null", "NULL")
_HDF5_SIGNATURE = b"\x89HDF"
_TOO_DEEP = f"nested deeper than the limit of {MAX_DEPTH} levels"
_REMEDIES = {
    "\t": "Indent with spaces, not tabs.",
    "\xa0": "Replace the no-break spaces, as pasted from a web page, with plain ones.",
    "```": "Remove the lines of backticks.",
    "\\": "Put text with backslashes in single quotes.",
    "": "Check the indentation and brackets, and put a space after each colon.",
}


class Lines(dict[Any, Any]):
    """A mapping, with the line of each key, and each key given again with its two lines."""

    def __init__(self) -> None:
        self.line: dict[str, int] = {}
        self.repeated: list[tuple[str, int, int]] = []
        self.aliased: set[str] = set()  # keys whose values are used again elsewhere


class Items(list[Any]):
    """A list, with the first two of its items that look like one number with a decimal comma."""

    decimal_comma: str | None = None


def read_file(path: Path) -> Any:
    if path.is_dir():
        raise ConfigError(f"{path} is a folder. Name a YAML config file.")
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except FileNotFoundError:
        raise ConfigError(
            f"There is no config {path}. `neurosc init` lists examples to start from."
        ) from None
    except OSError as error:
        raise ConfigError(f"Cannot read {path}: {error.strerror}.") from None
    if data.startswith(_HDF5_SIGNATURE):
        raise ConfigError(f"{path} is an HDF5 file, not a config. `neurosc show` prints a result.")
    if len(data) > MAX_BYTES:
        raise ConfigError(f"{path} is larger than the limit of {MAX_BYTES // 10**6} MB.")
    return read(data, str(path))


def read(data: bytes | str, source: str) -> Any:
    try:
        text = yaml.reader.Reader(data).buffer.removesuffix("\0")
    except yaml.reader.ReaderError:
        raise ConfigError(f"{source}: this is not plain text. Save it as UTF-8.") from None
    events = yaml.parse(text, Loader=yaml.CBaseLoader)
    try:
        documents = [
            _Composer(events, source).node(next(events), depth=0)
            for event in events
            if isinstance(event, yaml.DocumentStartEvent)
        ]
    except yaml.MarkedYAMLError as error:
        raise ConfigError(_explain(error, source, text)) from None
    documents = [document for document in documents if document is not None]
    if len(documents) > 1:
        raise ConfigError(f"{source}: a line of --- starts a second config. Keep one in a file.")
    return documents[0] if documents else None


def _explain(error: yaml.MarkedYAMLError, source: str, text: str) -> str:
    problem, mark, opened = str(error.problem), error.problem_mark, error.context_mark
    line = mark.line if mark else 0
    if "nesting depth" in problem:  # libyaml reads ahead, and can meet its own limit first
        return f"{source}:{line + 1}: {_TOO_DEEP}."
    if opened and opened.line != line:
        problem += f", {error.context} that starts on line {opened.line + 1}"
    # The cause is often on the line before the one at which the parser gives up.
    nearby = "\n".join(text.splitlines()[max(line - 1, 0) : line + 1])
    remedy = next(remedy for sign, remedy in _REMEDIES.items() if sign in nearby)
    return f"{source}:{line + 1}: not valid YAML: {problem}. {remedy}"


class _Composer:
    """Aliases share one object and merges copy only keys, so nothing expands exponentially."""

    def __init__(self, events: Iterator[Any], source: str) -> None:
        self._events, self._source = events, source
        self._anchors: dict[str, Any] = {}
        self._aliased: set[str] = set()
        self._merged = 0

    def node(self, event: Any, depth: int) -> Any:
        if depth > MAX_DEPTH:
            raise self._error(event, _TOO_DEEP)
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                raise self._error(event, f"*{event.anchor} has no finished &anchor before it")
            self._aliased.add(event.anchor)
            return self._anchors[event.anchor]
        value: Any
        if isinstance(event, yaml.ScalarEvent):
            value = None if not event.style and event.value in _NULLS else event.value
        elif isinstance(event, yaml.SequenceStartEvent):
            value = self._list(depth + 1)
        else:
            value = self._mapping(depth + 1)
        if event.anchor:
            self._anchors[event.anchor] = value
        return value

    def _items(self) -> Iterator[Any]:
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            yield event

    def _list(self, depth: int) -> Items:
        items, events = Items(), []
        for event in self._items():
            items.append(self.node(event, depth))
            events.append(event)
        items.decimal_comma = decimal_comma(events)
        return items

    def _mapping(self, depth: int) -> Lines:
        mapping, inherited, anchors = Lines(), [], {}
        last_key, last_value = "", None
        for event in self._items():
            key = self.node(event, depth)
            value = self.node(opening := next(self._events), depth)
            line = event.start_mark.line + 1
            if not isinstance(key, str):
                raise self._error(event, "a key must be a name")
            if value is None and last_key in mapping and splits_a_number(last_value, event):
                # YAML takes {a: 1,5} for two keys. Whole again, the number gets a clear refusal.
                mapping[last_key], last_value = f"{mapping[last_key]},{key}", event
                continue
            last_key, last_value = key, opening
            if key == "<<" and not getattr(event, "style", None):
                inherited += self._parents(event, value)
            elif key in mapping:
                mapping.repeated.append((key, mapping.line[key], line))
            else:
                mapping[key], mapping.line[key] = value, line
                anchors[key] = None if isinstance(opening, yaml.AliasEvent) else opening.anchor
        mapping.aliased = {key for key, anchor in anchors.items() if anchor in self._aliased}
        for parent in inherited:
            mapping.repeated = mapping.repeated or parent.repeated[:1]
            for key in parent:
                if key not in mapping:
                    mapping[key], mapping.line[key] = parent[key], parent.line[key]
        return mapping

    def _parents(self, event: Any, value: Any) -> list[Lines]:
        parents = value if isinstance(value, list) else [value]
        if not all(isinstance(parent, Lines) for parent in parents):
            raise self._error(event, "<< takes a mapping, or a list of mappings")
        self._merged += sum(1 + len(parent) for parent in parents)
        if self._merged > MAX_MERGED_KEYS:
            raise self._error(event, f"<< copies more than the limit of {MAX_MERGED_KEYS:,} keys")
        return parents

    def _error(self, event: Any, problem: str) -> ConfigError:
        return ConfigError(f"{self._source}:{event.start_mark.line + 1}: {problem}.")
