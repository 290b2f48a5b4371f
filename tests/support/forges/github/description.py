"""GitHub's OpenAPI description: checks requests and replies against it, and fills in the fields that it requires."""

import json
import re
from functools import cache

import msgspec
import rapidjson

from tests.support.programs import TOOLS, unavailable

FILE = TOOLS / "github-openapi/api.github.com.json"
# The description lists these for only some operations, but GitHub's manual allows them for all.
_COMMON_ERRORS = (401, 403, 404, 429, 500, 502, 503)
_FORMATS = {"date-time": "2020-01-01T00:00:00Z", "uri": "https://example.invalid/"}
_EMPTY = {"string": "", "integer": 0, "number": 0, "boolean": False, "array": []}


class Violation(Exception):
    """A request or a reply is not as the description says."""


class _Document(msgspec.Struct):
    """The file has 13 MB, so only the parts that are used are decoded."""

    paths: dict[str, msgspec.Raw]
    components: dict[str, dict[str, msgspec.Raw]]


@cache
def load():
    """Return the description, or skip the test if it is not installed."""
    if not FILE.exists():
        unavailable("GitHub's OpenAPI description is not in .tools/; .ci/run installs it")
    return msgspec.json.decode(FILE.read_bytes(), type=_Document)


@cache
def _component(reference):
    kind, name = reference.split("/")[2:]
    return _expanded(json.loads(bytes(load().components[kind][name])))


def _expanded(node):
    """Return a part of the description as JSON Schema: without references, and with `nullable` as a choice."""
    if isinstance(node, list):
        return [_expanded(each) for each in node]
    if not isinstance(node, dict):
        return node
    if "$ref" in node:
        return _component(node["$ref"])
    node = {key: _expanded(value) for key, value in node.items() if key not in ("example", "examples")}
    return {"anyOf": [node, {"type": "null"}], "nullable": True} if node.get("nullable") is True else node


class Schema:
    """The schema of a body or a parameter."""

    def __init__(self, node):
        self._node, self._validator = node, rapidjson.Validator(json.dumps(node))

    def check(self, value):
        try:
            self._validator(json.dumps(value))
        except rapidjson.ValidationError as error:
            rule, _, place = error.args
            raise Violation(f"{place} breaks the rule `{rule}` in {value!r:.300}") from None

    def complete(self, value):
        """Return the value with each required field that it lacks. A field that is not described is a Violation."""
        return _completed(self._node, value)


def _completed(node, value=...):
    if value is None or (value is ... and node.get("nullable")):
        return None
    if "properties" not in node and (choices := node.get("anyOf") or node.get("oneOf") or node.get("allOf")):
        is_object = isinstance(value, dict)
        return _completed(next(each for each in choices if not is_object or each.get("type") != "string"), value)
    if isinstance(value, list) and "items" in node:
        return [_completed(node["items"], each) for each in value]
    if isinstance(value, dict) or (value is ... and node.get("type", "object") == "object"):
        given, fields = {} if value is ... else value, node.get("properties", {})
        if unknown := given.keys() - fields.keys():
            raise Violation(f"there is no field {sorted(unknown)} in {given!r:.300}")
        names = dict.fromkeys([*given, *node.get("required", ())])
        return {name: _completed(fields.get(name, {}), given.get(name, ...)) for name in names}
    if value is not ...:
        return value
    return node["enum"][0] if "enum" in node else _FORMATS.get(node.get("format"), _EMPTY[node["type"]])


class Operation:
    """One method of one path, such as GET /repos/{owner}/{repo}."""

    def __init__(self, method, template):
        self._node = _expanded(json.loads(bytes(load().paths[template]))[method.lower()])
        self._parameters = {(each["in"], each["name"]): each["schema"] for each in self._node.get("parameters", ())}
        self._schemas = {}

    def _schema(self, name, node):
        if name not in self._schemas:
            self._schemas[name] = Schema(node)
        return self._schemas[name]

    def read_parameters(self, place, texts):
        """Return the checked values of the parameters in the `path` or the `query`."""
        values = {}
        for name, text in texts.items():
            if (node := self._parameters.get((place, name))) is None:
                raise Violation(f"there is no {place} parameter `{name}`")
            is_number = node.get("type") == "integer" and re.fullmatch(r"\d+", text)
            values[name] = int(text) if is_number else text
            self._schema((place, name), node).check(values[name])
        return values

    def check_body(self, body):
        """Check a request's body, which is None if it has none."""
        if (described := self._node.get("requestBody")) is None:
            if body is not None:
                raise Violation("it takes no body")
        elif body is not None or described.get("required"):
            schema = self._schema("body", described["content"]["application/json"]["schema"])
            schema.check(body)
            schema.complete(body)

    def reply_body(self, status, value):
        """Return the complete and checked body of a reply, or None if it has none."""
        described = self._node["responses"].get(str(status))
        if described is None and status in _COMMON_ERRORS:
            described = _component("#/components/responses/not_found")
        if described is None or ("content" in described) != (value is not None):
            raise Violation(f"it has no reply {status} like {value!r:.300}")
        if value is not None:
            schema = self._schema(status, described["content"]["application/json"]["schema"])
            schema.check(value := schema.complete(value))
        return value


operation = cache(Operation)
