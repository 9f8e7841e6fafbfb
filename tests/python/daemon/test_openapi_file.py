import pytest
from jsonschema import ValidationError
from openapi_spec_validator import validate
from support.openapi import SPEC, validator


def test_it_is_valid_openapi():
    validate(SPEC)


def test_an_undocumented_field_fails_an_answer(daemon):
    result = daemon.run("1").json
    result["record"]["times"]["undocumented"] = 1
    with pytest.raises(ValidationError):
        validator("#/components/schemas/Result").validate(result)
