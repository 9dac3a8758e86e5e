"""A JSON Schema of configs, from which an editor can complete and check them."""

from typing import Any

from neurosc.config.experiment import SECTIONS
from neurosc.models import MODELS
from neurosc.models.declarations import REQUIRED, Range, Setting
from neurosc.models.interface import Model

Schema = dict[str, Any]


def json_schema() -> Schema:
    sections: Schema = {name: {} for name in (*SECTIONS, "sweep")}
    return {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "neurosc config",
        **_mapping({"model": {"enum": list(MODELS)}} | sections, required=["model"]),
        "allOf": [
            {"if": {"properties": {"model": {"const": name}}}, "then": _sections(model)}
            for name, model in MODELS.items()
        ],
    }


def _mapping(properties: Schema, **keywords: Any) -> Schema:
    closed = {"type": ["object", "null"], "properties": properties, "additionalProperties": False}
    return closed | keywords


def _list(items: Schema, **keywords: Any) -> Schema:
    return {"type": "array", "items": items, "minItems": 1} | keywords


def _number(allowed: Range) -> Schema:
    kind = "integer" if allowed.whole else "number"
    return {"type": kind, "minimum": allowed.low, "maximum": allowed.high}


def _value(setting: Setting) -> Schema:
    forms: list[Schema] = [_number(setting.numbers)] if setting.numbers else []
    if words := [*setting.words, *["none", None] * setting.optional]:
        forms.append({"enum": words})
    if setting.form in ("flag", "text"):
        forms.append({"type": "boolean" if setting.form == "flag" else "string"})
    if setting.list_of:
        item = _number(setting.list_of)
        nested = {
            "map": {"type": "object", "additionalProperties": item},
            "matrix": _list(_list(item)),
        }
        forms.append(nested.get(setting.form, _list(item)))
    default = {} if setting.default in (REQUIRED, None) else {"default": setting.default}
    return {"description": setting.description, "anyOf": forms} | default


def _axis(setting: Setting) -> Schema:
    forms = [_value(setting), _list(_value(setting))]
    if setting.numbers:
        ends = dict.fromkeys(("start", "stop"), _number(setting.numbers))
        spacing = {"step": {"type": "number"}, "num": {"type": "integer"}}
        forms.append(
            _mapping(ends | spacing | {"scale": {"enum": ["linear", "log"]}}, required=[*ends])
        )
    return {"description": setting.description, "anyOf": forms}


def _sections(model: Model) -> Schema:
    sections = {
        section: _mapping({s.name: _value(s) for s in model.settings if s.section == section})
        for section in SECTIONS
    }
    swept = [s for s in model.settings if s.sweepable]
    axes = {s.name: _axis(s) for s in swept}
    bounds = {s.name: _list(_number(s.numbers), minItems=2, maxItems=2) for s in swept if s.numbers}
    free_axis = _mapping(
        {"zip": _mapping(axes), "sobol": _mapping(bounds), "num": {"type": "integer"}}
    )
    return {"properties": sections | {"sweep": _mapping(axes, additionalProperties=free_axis)}}
