"""Gathers a config's settings and axes, and every mistake among them, with where each stands."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from neurosc.config import axes
from neurosc.config.axes import Axis
from neurosc.config.experiment import SECTIONS
from neurosc.config.values import Refusal, convert, plain, shown, spelled, suggestion
from neurosc.errors import ConfigError
from neurosc.models import MODELS
from neurosc.models.declarations import Setting
from neurosc.models.interface import Model

_MOST_PROBLEMS = 30
_RESERVED = (
    *("final", "traces", "basins", "bifurcations", "waveform", "multipliers"),  # groups
    *("point", "sample", "phase", "state", "bifurcation", "multiplier"),  # dimensions
    *("t", "kind", "count", "real", "imag"),  # arrays in the groups
)


def _is_free_axis(spec: Any) -> bool:
    return isinstance(spec, Mapping) and any(str(key).lower() in ("zip", "sobol") for key in spec)


class Draft:
    def __init__(self, document: Any, source: str) -> None:
        self.source = source
        self.values: dict[str, Any] = {}
        self.axes: dict[str, Axis] = {}
        self.origin: dict[str, str] = {}  # of each setting mentioned, valid or not
        self._problems: list[str] = []
        if document is None:
            raise ConfigError(f"{source} is empty. `neurosc init` lists examples to start from.")
        if not isinstance(document, Mapping):
            raise ConfigError(
                f"{source}: a config is a mapping that starts like `model: ring`, "
                f"but this is {shown(document)}."
            )
        entries = {key.lower(): (key, *rest) for key, *rest in self._entries(document)}
        self.model = self._model(*entries.pop("model", ("model", None, source))[1:])
        self._settings = {setting.name.lower(): setting for setting in self.model.settings}
        for section in sorted(entries, key="sweep".__eq__):
            key, content, where = entries[section]
            # A key such as `defaults: &defaults` is there only to be used elsewhere.
            if section in (*SECTIONS, "sweep") or key not in getattr(document, "aliased", ()):
                with self.noting(where, key):
                    self._read_section(section, content)

    @contextmanager
    def noting(self, where: str, key: str) -> Iterator[None]:
        try:
            yield
        except Refusal as refusal:
            self.note(where, key, str(refusal))

    def note(self, where: str, key: str, problem: str) -> None:
        self._problems.append(f"{where}: {shown(key)}: {problem}")
        if len(self._problems) == _MOST_PROBLEMS:
            raise ConfigError("\n".join([*self._problems, "There may be more."]))

    @property
    def has_problems(self) -> bool:
        return bool(self._problems)

    def raise_problems(self) -> None:
        if self._problems:
            raise ConfigError("\n".join(self._problems))

    def swept(self) -> dict[str, Axis]:
        return {name: axis for axis in self.axes.values() for name in axis.members}

    def override(self, key: str, value: Any, where: str) -> None:
        with self.noting(where, key):
            setting, value = self._setting(key), plain(value)
            name = setting.name
            rivals = self.model.alternatives if name in self.model.alternatives else ()
            for rival in set(rivals) - {name}:
                self.values.pop(rival, None)
                self._unsweep(rival)
            self.origin[name] = where
            if self._sweeps(setting, value):
                if name not in self.axes:  # an axis that is replaced keeps its place
                    self._unsweep(name)
                self.values.pop(name, None)
                self.axes[name] = axes.setting_axis(setting, value)
            else:
                self._unsweep(name)
                self.values[name] = convert(setting, value)

    def _sweeps(self, setting: Setting, value: Any) -> bool:
        """Whether an override's value is an axis: a list or range that the setting cannot take."""
        if setting.form in ("map", "matrix"):
            return False
        takes_lists = setting.list_of and (
            not setting.list_with or self.values.get(setting.list_with)
        )
        if isinstance(value, list) and takes_lists:
            return any(shown(item).lower() in setting.words for item in value)
        return isinstance(value, list | Mapping)

    def _unsweep(self, name: str) -> None:
        if axis := self.swept().get(name):
            if len(axis.members) == 1:
                del self.axes[axis.name]
                return
            form = "zip" if "zip" in axis.spec else "sobol"
            rest = {key: spec for key, spec in axis.spec[form].items() if key != name}
            self.axes[axis.name] = self._free_axis(axis.name, axis.spec | {form: rest})

    def _entries(self, mapping: Mapping[Any, Any]) -> Iterator[tuple[str, Any, str]]:
        lines = getattr(mapping, "line", {})
        for key, first, second in getattr(mapping, "repeated", ()):
            self._twice(key, f"{self.source}:{second}", f"{self.source}:{first}")
        seen: dict[str, str] = {}
        for key, value in mapping.items():
            where = f"{self.source}:{lines[key]}" if key in lines else self.source
            name = str(key).strip()
            spelling = name.lower() if _is_free_axis(value) else spelled(name)
            if spelling in seen:
                self._twice(name, where, seen[spelling])
            else:
                seen[spelling] = where
                yield name, value, where

    def _twice(self, key: str, where: str, before: str) -> None:
        earlier = before.replace(f"{self.source}:", "line ")
        self.note(where, key, f"given twice, here and at {earlier}. Keep one.")

    def _model(self, name: Any, where: str) -> Model:
        word = shown(name).strip().lower()
        if word not in MODELS:
            problem = "missing." if name is None else f"{shown(name)} is not a model."
            self.note(where, "model", f"{problem} {suggestion(word, MODELS)}")
            self.raise_problems()
        return MODELS[word]

    def _read_section(self, section: str, content: Any) -> None:
        if section not in (*SECTIONS, "sweep"):
            if setting := self._settings.get(spelled(section)):
                self.origin[setting.name] = self.source
                raise Refusal(f"is a setting. Move it under {setting.section}, indented.")
            raise Refusal(f"is not a section. {suggestion(section, ('model', *SECTIONS, 'sweep'))}")
        if content is not None and not isinstance(content, Mapping):
            raise Refusal(f"{shown(content)} is not allowed. Write `name: value` pairs under it.")
        for key, value, where in self._entries(content or {}):
            with self.noting(where, key):
                if section == "sweep":
                    self._read_axis(key, value, where)
                    continue
                setting = self._setting(key)
                self.origin[setting.name] = where
                if setting.section != section:
                    raise Refusal(f"is under {section}. Move it under {setting.section}.")
                self.values[setting.name] = convert(setting, value)

    def _read_axis(self, key: str, spec: Any, where: str) -> None:
        if _is_free_axis(spec):
            axis = self._free_axis(key, spec, where)
        else:
            setting = self._setting(key)
            self.origin[setting.name] = where
            axis = axes.setting_axis(setting, spec)
        for name in axis.members.keys() & self.swept().keys():
            raise Refusal(f"{name} is already on another axis. Sweep it once.")
        self.axes[axis.name] = axis

    def _free_axis(self, name: str, spec: Mapping[Any, Any], where: str | None = None) -> Axis:
        form = "zip" if "zip" in map(str.lower, map(str, spec)) else "sobol"
        given = axes.keys_of(spec, ("zip",) if form == "zip" else ("sobol", "num"))
        if not isinstance(given[form], Mapping) or not given[form]:
            raise Refusal(f"{form} takes settings with their values, as in {{a: [1, 2]}}.")
        if form == "sobol" and "num" not in given:
            raise Refusal("needs num beside sobol, as in {sobol: {beta: [1, 2]}, num: 256}.")
        members = [(self._setting(key), value) for key, value, _ in self._entries(given[form])]
        if where:
            self.origin |= {setting.name: where for setting, _ in members}
        model = self.model
        columns = (*model.columns_of("compare-theory"), *model.orbit_columns, *model.variables)
        taken = (*_RESERVED, model.element, *self._settings, *(c.name.lower() for c in columns))
        if name.lower() in taken or name.startswith(("share", "predicted_share", "at_")):
            raise Refusal("this name is taken by a setting, column or dimension. Choose another.")
        if not (name.isprintable() and 0 < len(name.encode()) <= 100) or "/" in name or name == ".":
            raise Refusal("an axis name is 1 to 100 printable characters, without a slash.")
        if form == "zip":
            return axes.zip_axis(name, members)
        return axes.sobol_axis(name, members, given["num"])

    def _setting(self, key: str) -> Setting:
        section, _, name = spelled(key.strip()).rpartition(".")
        if name in self._settings and section in ("", "sweep", self._settings[name].section):
            return self._settings[name]
        if name in self._settings:
            raise Refusal(f"is not in {shown(section)}. Write {self._settings[name].name} alone.")
        for other in MODELS.values():
            if name in (setting.name.lower() for setting in other.settings):
                raise Refusal(f"belongs to model: {other.name}, not {self.model.name}. Remove it.")
        if re.fullmatch(r"\d+(e[-+]?\d+)?", name) and not section:
            raise Refusal("is not a setting. If a decimal comma comes before it, write a point.")
        if ":" in key or "=" in key:
            raise Refusal("is not a setting. Write `name: value`, with a space after the colon.")
        known = [setting.name for setting in self.model.settings]
        raise Refusal(
            f"{shown(key)} is not a setting of {self.model.name}. {suggestion(name, known)}"
        )
