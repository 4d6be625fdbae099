"""A JSON Schema of `.github/crew.yml` for editors. It is as lenient as the reader about spelling."""

from typing import Any

from bot.core.config import Config

Schema = dict[str, Any]
_NUMBER = r"[0-9]*\.?[0-9]+"
_TIME = rf"^\s*({_NUMBER}\s*[hmsHMS][A-Za-z]*\s*)+$"
_DOLLARS = rf"^\$?{_NUMBER}$"
_AS_TEXT = {"timeout": _TIME, "stall": _TIME, "task": _DOLLARS, "day": _DOLLARS}
_BOUNDS = {
    "minimum": "minimum",
    "ge": "minimum",
    "exclusiveMinimum": "exclusiveMinimum",
    "gt": "exclusiveMinimum",
}


def config_schema() -> Schema:
    strict = Config.model_json_schema()
    heading = {"$schema": "http://json-schema.org/draft-07/schema#", "title": "crew's settings"}
    return heading | _lenient(strict, strict["$defs"], "")


def _lenient(node: Schema, models: Schema, key: str, at: str = "#") -> Schema:
    """Null is allowed everywhere, as a key with no value keeps its default. `at` points to the result."""
    if "$ref" in node:
        return _lenient(models[node["$ref"].rpartition("/")[2]], models, key, at)
    if "anyOf" in node:
        return _lenient(next(each for each in node["anyOf"] if each.get("type") != "null"), models, key, at)
    if "properties" in node and key == "network":
        opened = {"type": "string", "pattern": _any_spelling("open")}
        return {"anyOf": [_section(node["properties"], models, f"{at}/anyOf/0"), opened]}
    if "properties" in node:
        return _section(node["properties"], models, at)
    if "enum" in node:
        spelled = {"type": "string", "pattern": _any_spelling(*node["enum"])}
        return {"anyOf": [{"enum": [*node["enum"], None]}, spelled]}
    match node["type"]:
        case "object":
            each = _lenient(node["additionalProperties"], models, key, f"{at}/additionalProperties")
            listed = ["array", "string"] if key == "projects" else []
            return {"type": ["object", *listed, "null"], "additionalProperties": each}
        case "array":
            each = _lenient(node["items"], models, key, f"{at}/items")
            return {"type": ["array", *each["type"]], "items": each}
        case "boolean":
            words = _any_spelling("true", "false", "yes", "no", "on", "off", "y", "n", "t", "f", "0", "1")
            return {"anyOf": [{"enum": [True, False, 0, 1, None]}, {"type": "string", "pattern": words}]}
        case "integer" | "number" as kind:
            bounds = {_BOUNDS[name]: value for name, value in node.items() if name in _BOUNDS}
            text = _AS_TEXT.get(key, f"^{_NUMBER}$")
            kinds = ["string", "null"] if text == _TIME else [kind, "string", "null"]
            return {"type": kinds, "pattern": text, **bounds}
    return {"type": ["string", "number", "boolean", "null"]}  # the reader takes any scalar as it was typed


def _section(properties: Schema, models: Schema, at: str = "#") -> Schema:
    keys = {
        name: _lenient(node, models, name, f"{at}/properties/{name}") for name, node in properties.items()
    }
    return {
        "type": ["object", "null"],
        "properties": keys,
        "patternProperties": {_any_spelling(name): {"$ref": f"{at}/properties/{name}"} for name in keys},
        "additionalProperties": False,
    }


def _any_spelling(*words: str) -> str:
    """JSON Schema's patterns have no flag for ignoring case."""
    spelled = ("".join("[_-]" if c == "_" else f"[{c}{c.upper()}]" for c in word) for word in words)
    return f"^({'|'.join(spelled)})$"
