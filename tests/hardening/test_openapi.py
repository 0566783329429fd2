"""Requests that schemathesis derives from magcarp's OpenAPI file, valid and not."""

import pytest
import schemathesis
from hypothesis import given, settings
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import content_type_conformance, response_schema_conformance

from tests.support.live import ROOT

TARGET = "unlimited"
SCHEMA = schemathesis.openapi.from_path(ROOT / "games/magcarp/http/openapi.yaml")
OPERATIONS = {each.ok().label: each.ok() for each in SCHEMA.get_all_operations()}


@pytest.mark.parametrize("label", OPERATIONS)
async def test_every_answer_is_one_that_the_file_describes(target, visitor, label):
    operation, token = OPERATIONS[label], await visitor.guest()
    cases = operation.as_strategy()
    if takes_input := bool(operation.body or operation.query):
        cases |= operation.as_strategy(generation_mode=schemathesis.GenerationMode.NEGATIVE)

    @settings(max_examples=10 if takes_input else 1)
    @given(cases)
    def attempt(case):
        # An empty proxy keeps `requests` from taking one out of the environment.
        how = {"headers": {"X-Auth-Token": token}, "proxies": {"http": ""}, "allow_redirects": False}
        answer = case.call(base_url=target.url, **how)
        case.validate_response(answer, [not_a_server_error, content_type_conformance, response_schema_conformance])

    attempt()
