#!/usr/bin/env python3
"""Writes the parts of the SDKs that follow from something else: their types and plain calls from
schema/openapi, and the blocking Python client from the asyncio one. --check only compares."""

import json
import keyword
import re
import sys
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

CLIENTS = Path(__file__).resolve().parent
NOTICE = "Written by clients/generate.py. Do not edit."
# Any other route imitates another product, whose clients use it.
OWN_PATHS = ("/v1/", "/mcp", "/healthz", "/metrics")
# These are no plain request and reply, so they get a route and no method.
ROUTE_ONLY = {"watchFiles", "visitPort", "mcp", "sandboxMcp", "attach", "connectPort"}

Json = dict[str, Any]


def merge(into: Json, part: Json) -> None:
    for name, value in part.items():
        if isinstance(value, dict) and name in into:
            merge(into[name], value)
        elif isinstance(value, list) and name in into:
            into[name] += value
        else:
            into[name] = value


DOCUMENT: Json = {}
for source in sorted((CLIENTS.parent / "schema/openapi").glob("*.json")):
    merge(DOCUMENT, json.loads(source.read_text()))
SCHEMAS: Json = DOCUMENT["components"]["schemas"]


def resolve(node: Json) -> Json:
    if "$ref" not in node:
        return node
    kind, name = node["$ref"].split("/")[-2:]
    return resolve(DOCUMENT["components"][kind][name])


@dataclass
class Operation:
    name: str
    summary: str
    method: str
    path: str
    query: list[str] = field(default_factory=list)
    headers: dict[str, str] = field(default_factory=dict)
    arguments: Json = field(default_factory=lambda: {"properties": {}, "required": []})
    sends: str = ""  # a media type
    result: Json | None = None

    def add(self, name: str, schema: Json, required: bool) -> None:
        if name not in self.arguments["properties"]:
            self.arguments["properties"][name] = schema
            self.arguments["required"] += [name] if required else []

    def add_parameter(self, parameter: Json) -> None:
        name = parameter["name"]
        if parameter["in"] == "query":
            self.query.append(name)
        elif parameter["in"] == "header":
            name = parameter.get("x-argument", name.lower().replace("-", "_"))
            if name in self.query:
                return
            self.headers[name] = parameter["name"]
        self.add(name, parameter["schema"], parameter.get("required", False))

    def add_body(self, content: Json) -> None:
        self.sends = next(iter(content))
        if "schema" not in content[self.sends]:
            self.add("body", {"type": "body"}, True)
            return
        schema = resolve(content[self.sends]["schema"])
        for name, member in schema["properties"].items():
            if not member.get("readOnly"):
                self.add(name, member, name in schema.get("required", []))

    def add_result(self, content: Json) -> None:
        self.result = content.get("application/json", {}).get("schema", {"type": "bytes"})
        # Its other forms are streams.
        if self.result != {"type": "bytes"} and len(content) > 1:
            for name in ("format", "follow"):
                self.arguments["properties"].pop(name, None)

    def route(self) -> Json:
        route = {name: getattr(self, name) for name in ("method", "path", "query", "headers", "sends")}
        route["gives_json"] = self.result not in (None, {"type": "bytes"})
        return {name: value for name, value in route.items() if value}


def operations() -> Iterator[Operation]:
    for path, item in DOCUMENT["paths"].items():
        for method, spec in item.items():
            if method == "parameters" or not path.startswith(OWN_PATHS):
                continue
            operation = Operation(spec["operationId"], spec.get("summary", ""), method.upper(), path)
            for parameter in item.get("parameters", []) + spec.get("parameters", []):
                operation.add_parameter(resolve(parameter))
            if "requestBody" in spec:
                operation.add_body(resolve(spec["requestBody"])["content"])
            for status, response in spec["responses"].items():
                if status.startswith("2") and "content" in resolve(response):
                    operation.add_result(resolve(response)["content"])
            yield operation


def choices(schema: Json) -> list[Any]:
    return list(schema.get("enum", [schema["const"]] if "const" in schema else []))


def kinds(schema: Json) -> list[str]:
    kind = schema.get("type", "any")
    return kind if isinstance(kind, list) else [kind]


def members(schema: Json) -> Iterator[tuple[str, Json, bool]]:
    for name, member in schema["properties"].items():
        yield name, member, name in schema.get("required", [])


def typescript_type(schema: Json, prefix: str = "", indent: str = "") -> str:
    def of_kind(kind: str) -> str:
        if kind == "array":
            return f"Array<{typescript_type(schema['items'], prefix, indent)}>"
        if kind == "object" and schema.get("properties"):
            lines, inner = ["{"], indent + "  "
            for name, member, required in members(schema):
                lines += typescript_comment(member.get("description", ""), inner)
                mark = "" if required else "?"
                lines.append(f"{inner}{name}{mark}: {typescript_type(member, prefix, inner)};")
            return "\n".join([*lines, indent + "}"])
        if kind == "object":
            values = schema.get("additionalProperties") or {}
            return f"Record<string, {typescript_type(values, prefix, indent)}>"
        return {"integer": "number", "any": "unknown", "body": "Body", "bytes": "Bytes"}.get(kind, kind)

    if "$ref" in schema:
        return prefix + str(schema["$ref"].split("/")[-1])
    return " | ".join([json.dumps(c) for c in choices(schema)] or map(of_kind, kinds(schema)))


def typescript_comment(text: str, indent: str) -> list[str]:
    text = f"/** {text.replace('*/', '* /')} */" if text else ""
    return textwrap.wrap(text, 120, initial_indent=indent, subsequent_indent=indent + " * ")


def typescript_schema() -> Iterator[str]:
    for name, schema in SCHEMAS.items():
        yield ""
        yield from typescript_comment(schema.get("description", ""), "")
        yield f"export type {name} = {typescript_type(schema)};"


def typescript_api() -> Iterator[str]:
    yield 'import type * as schema from "./schema.js";'
    yield 'import type { Body, Bytes, CallOptions, Route } from "./transport.js";'
    yield "\n/** One method for each operation. Its path, query, header and body arguments share one object. */"
    yield "export interface Api {"
    for operation in operations():
        if operation.name in ROUTE_ONLY:
            continue
        arguments = {"type": "object", "additionalProperties": {"type": "never"}, **operation.arguments}
        mark = "" if arguments["required"] else "?"
        given = typescript_type(arguments, "schema.", "  ")
        result = typescript_type(operation.result or {"type": "void"}, "schema.", "  ")
        yield from typescript_comment(operation.summary, "  ")
        yield f"  {operation.name}(args{mark}: {given}, options?: CallOptions): Promise<{result}>;"
    yield "}\n\nexport const routes = {"
    for operation in operations():
        yield f"  {operation.name}: {json.dumps(operation.route())},"
    yield "} satisfies Record<string, Route>;"
    yield f"\nexport const routesWithoutMethod = {json.dumps(sorted(ROUTE_ONLY))};"


def python_type(schema: Json, place: str, classes: dict[str, str], prefix: str = "") -> str:
    """An object with members needs a class, which is named after its place and added to classes."""

    def of_kind(kind: str) -> str:
        if kind == "array":
            return f"list[{python_type(schema['items'], place + 'Item', classes, prefix)}]"
        if kind == "object" and "properties" in schema:
            classes[place] = python_class(schema, place, classes)
            return prefix + place
        if kind == "object":
            values = schema.get("additionalProperties") or {}
            return f"dict[str, {python_type(values, place + 'Value', classes, prefix)}]"
        names = {"string": "str", "integer": "int", "number": "float", "boolean": "bool", "null": "None"}
        return names.get(kind, "bytes" if kind == "bytes" else kind.title())

    if "$ref" in schema:
        return python_type(resolve(schema), schema["$ref"].split("/")[-1], classes, prefix)
    if choices(schema):
        return f"Literal{json.dumps(choices(schema))}"
    return " | ".join(map(of_kind, kinds(schema)))


def python_class(schema: Json, name: str, classes: dict[str, str]) -> str:
    types = {}
    for member, value, required in members(schema):
        given = python_type(value, name + member.title().replace("_", ""), classes)
        types[member] = given if required else f"NotRequired[{given}]"
    if any(map(keyword.iskeyword, types)):
        pairs = ", ".join(f'"{member}": {given}' for member, given in types.items())
        return f'{name} = TypedDict("{name}", {{{pairs}}})'
    return "\n    ".join([f"class {name}(TypedDict):", *(f"{m}: {given}" for m, given in types.items())])


def python_method(operation: Operation, classes: dict[str, str]) -> Iterator[str]:
    place = operation.name[0].upper() + operation.name[1:]
    result = python_type(operation.result or {"type": "null"}, place + "Result", classes, "schema.")
    parameters, arguments = [], []
    for name, member, required in members(operation.arguments):
        variable = name + "_" * keyword.iskeyword(name)
        given = python_type(member, place + name.title(), classes, "schema.")
        parameters.append(f"        {variable}: {given}{'' if required else ' | None = None'},")
        arguments.append(f'"{name}": {variable}')
    method = re.sub("([A-Z])", r"_\1", operation.name).lower()
    signature = "\n".join(["\n        self,\n        *,", *parameters, "    "]) if parameters else "self"
    yield f"\n    async def {method}({signature}) -> {result}:"
    if operation.summary:
        yield f'        ""{json.dumps(operation.summary)}""'
    call = f'await self._connection.call("{operation.name}", {{{", ".join(arguments)}}})'
    yield f"        {call}" if result == "None" else f"        return cast({result}, {call})"


def python_api(classes: dict[str, str]) -> Iterator[str]:
    yield "from typing import Any, Literal, cast\n"
    yield "from .. import schema\nfrom .._common import Body\nfrom ._connection import Connection\n\n"
    yield 'class Api:\n    """One method for each operation."""\n'
    yield "    def __init__(self, connection: Connection) -> None:\n        self._connection = connection"
    for operation in operations():
        if operation.name not in ROUTE_ONLY:
            yield from python_method(operation, classes)


def python_schema(classes: dict[str, str]) -> Iterator[str]:
    for name, schema in SCHEMAS.items():
        python_type(schema, name, classes)
    yield "from typing import Any, Literal, NotRequired, TypedDict"
    yield ""
    yield from (f"{name} = {python_type(s, name, classes)}" for name, s in SCHEMAS.items() if choices(s))
    yield from ("\n\n" + text for text in classes.values())


def python_routes() -> Iterator[str]:
    yield "from ._common import Route\n\nROUTES = {"
    for operation in operations():
        arguments = ", ".join(f"{name}={value!r}" for name, value in operation.route().items())
        yield f'    "{operation.name}": Route({arguments}),'.replace("'", '"')
    yield "}"


def blocking(source: str) -> str:
    """The same code without asyncio."""
    for pattern, replacement in [
        (r"\b(async|await) ", ""),
        (r"\bAsync(?=[A-Z])", ""),
        (r"\b(__)?a(enter__|exit__|next)\b", r"\1\2"),
        (r"\basynccontextmanager\b", "contextmanager"),
        (r"\bsandbar\.aio\b", "sandbar"),
    ]:
        source = re.sub(pattern, replacement, source)
    return source


def outputs() -> dict[Path, str]:
    def text(comment: str, lines: Iterator[str]) -> str:
        return "\n".join([f"{comment} {NOTICE}", *lines, ""])

    typescript, python = CLIENTS / "typescript/src", CLIENTS / "python/sandbar"
    classes: dict[str, str] = {}
    files = {
        typescript / "schema.ts": text("//", typescript_schema()),
        typescript / "api.ts": text("//", typescript_api()),
        python / "aio/_api.py": text("#", python_api(classes)),
        python / "schema.py": text("#", python_schema(classes)),
        python / "_routes.py": text("#", python_routes()),
    }
    files[python / "_sync/_api.py"] = blocking(files[python / "aio/_api.py"])
    for path in (python / "aio").glob("*.py"):
        if path.name not in ("__init__.py", "_io.py", "_api.py"):
            files[python / "_sync" / path.name] = f"# {NOTICE}\n{blocking(path.read_text())}"
    return files


def main() -> None:
    if sys.argv[1:] not in ([], ["--check"]):
        sys.exit("usage: clients/generate.py [--check]")
    for path, text in outputs().items():
        if path.exists() and path.read_text() == text:
            continue
        if sys.argv[1:]:
            sys.exit(f"{path} is out of date: run clients/generate.py")
        path.write_text(text)


if __name__ == "__main__":
    main()
