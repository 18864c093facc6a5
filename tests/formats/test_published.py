"""Checks what the tests in tests/forge sent, answered and wrote against the published descriptions.

The client and its mock are written together, so only a third party can show a mistake that they share.
`.ci/run formats` records the samples and installs the descriptions.
"""

import json
import re
from pathlib import Path
from typing import Any

import graphql
import jsonschema
import pytest
from graphql.execution.values import get_variable_values

WORK = Path(__file__).parents[2] / "target/formats"
OCTOKIT = WORK / "node_modules/@octokit"
EXCHANGES = [json.loads(line) for line in (WORK / "samples/github.jsonl").read_text().splitlines()]
OPERATIONS = {
    "issues/create-comment",
    "issues/delete-comment",
    "issues/list-comments",
    "issues/update-comment",
    "pulls/create-review",
    "pulls/delete-review-comment",
    "pulls/get",
    "pulls/list-files",
    "pulls/list-review-comments",
    "pulls/update-review-comment",
    "users/get-authenticated",
}


class Description:
    """An OpenAPI 3.0 document."""

    def __init__(self, path: Path) -> None:
        self.document = json.loads(path.read_bytes())
        # The one known gap: GitHub sends null for the line of an outdated comment, and does not say so here.
        self.document["components"]["schemas"]["pull-request-review-comment"]["properties"]["line"]["nullable"] = True

    def check(self, exchange: dict[str, Any]) -> str:
        operation = self.operation(exchange["method"].lower(), exchange["path"].removeprefix("/api/v3"))
        parameters = map(self.resolved, operation.get("parameters", []))
        assert set(exchange["query"]) <= {parameter["name"] for parameter in parameters if parameter["in"] == "query"}
        if "requestBody" in operation:
            self.validate(exchange["body"], operation["requestBody"], is_partial=False)
        else:
            assert exchange["body"] is None
        if exchange["status"] < 300:
            response = self.resolved(operation["responses"][str(exchange["status"])])
            if "content" in response:
                self.validate(exchange["reply"], response, is_partial=True)
        return str(operation["operationId"])

    def operation(self, method: str, path: str) -> Any:
        def pattern(template: str) -> str:
            return re.sub(r"{\w+}", "[^/]+", re.sub(r"{\w+_(id|number)}", r"\\d+", template))

        [methods] = [
            methods for template, methods in self.document["paths"].items() if re.fullmatch(pattern(template), path)
        ]
        return methods[method]

    def resolved(self, node: Any) -> Any:
        if "$ref" not in node:
            return node
        _, _, kind, name = node["$ref"].split("/")
        return self.document["components"][kind][name]

    def validate(self, value: Any, message: Any, is_partial: bool) -> None:
        jsonschema.Draft4Validator(self.strict(message["content"]["application/json"]["schema"], is_partial)).validate(
            value
        )

    def strict(self, schema: Any, is_partial: bool) -> Any:
        """A JSON Schema that refuses unknown fields. The mock's answers may leave out those that nobody reads."""
        schema = dict(self.resolved(schema))
        if schema.get("nullable") and "type" in schema:
            schema["type"] = [schema["type"], "null"]
        if is_partial:
            schema.pop("required", None)
        if "properties" in schema:
            schema["properties"] = {
                name: self.strict(field, is_partial) for name, field in schema["properties"].items()
            }
            schema["additionalProperties"] = False
        if "items" in schema:
            schema["items"] = self.strict(schema["items"], is_partial)
        if "oneOf" in schema:
            schema["anyOf"] = [self.strict(choice, is_partial) for choice in schema.pop("oneOf")]
        return schema


def distinct_exchanges(is_graphql: bool) -> list[dict[str, Any]]:
    wanted = (exchange for exchange in EXCHANGES if exchange["path"].endswith("/graphql") == is_graphql)
    return list({json.dumps(exchange): exchange for exchange in wanted}.values())


@pytest.fixture(scope="module", params=["api.github.com", "ghes-3.*[0-9]"])
def description(request: pytest.FixtureRequest) -> Description:
    return Description(min((OCTOKIT / "openapi/generated").glob(f"{request.param}.json")))


def test_every_rest_exchange_is_as_github_describes_it(description: Description) -> None:
    exchanges = distinct_exchanges(is_graphql=False)
    assert {description.check(exchange) for exchange in exchanges} == OPERATIONS
    print(f"{len(exchanges)} distinct exchanges")


def test_a_misspelt_field_would_be_noticed(description: Description) -> None:
    review = next(exchange for exchange in EXCHANGES if exchange["path"].endswith("/reviews"))
    with pytest.raises(jsonschema.ValidationError, match="startSide"):
        description.check(json.loads(json.dumps(review).replace('"side"', '"startSide"')))


def test_every_graphql_request_is_valid_for_githubs_schema() -> None:
    schema = graphql.build_schema((OCTOKIT / "graphql-schema/schema.graphql").read_text(), assume_valid=True)
    requests = [exchange["body"] for exchange in distinct_exchanges(is_graphql=True)]
    documents = {query: graphql.parse(query) for query in {request["query"] for request in requests}}
    assert [graphql.validate(schema, document) for document in documents.values()] == [[], [], []]
    for request in requests:
        operation = graphql.get_operation_ast(documents[request["query"]])
        assert operation is not None
        errors = get_variable_values(schema, operation.variable_definitions or (), request["variables"])
        assert not isinstance(errors, list), errors


@pytest.mark.parametrize("name", ["clean", "duplicate", "fix"])
def test_sarif_is_valid(name: str) -> None:
    schema = json.loads((WORK / "sarif-schema.json").read_bytes())
    validator = jsonschema.Draft7Validator(schema, format_checker=jsonschema.Draft7Validator.FORMAT_CHECKER)
    assert "uri-reference" in validator.FORMAT_CHECKER.checkers
    validator.validate(json.loads((WORK / f"samples/{name}.sarif").read_bytes()))
