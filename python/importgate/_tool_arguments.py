"""What a model gives the code tool.

No field is a union with null, since some hosts send the value of an `anyOf` as a string.
"""

from __future__ import annotations

import base64
from typing import Any

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    ValidationError,
    create_model,
    field_validator,
    model_validator,
)

from importgate._report import Language


class _Arguments(BaseModel):
    model_config = ConfigDict(extra="forbid")

    @model_validator(mode="before")
    @classmethod
    def _null_is_absent(cls, given: object) -> object:
        if not isinstance(given, dict):
            return given
        return {name: value for name, value in given.items() if value is not None}


# Files are a list of these objects, since strict function calling has no mappings with free keys.
class InputFile(_Arguments):
    path: str = Field(description="Relative to the working folder.")
    content: str = Field(default="", description="A text file's text.")
    content_base64: str = Field(default="", description="A binary file's bytes, in its place.")

    @field_validator("content_base64")
    @classmethod
    def _is_base64(cls, text: str) -> str:
        text = "".join(text.split())
        base64.b64decode(text, validate=True)
        return text

    @model_validator(mode="after")
    def _has_one_content(self) -> InputFile:
        if (self.content and self.content_base64) or self.model_fields_set == {"path"}:
            raise ValueError("give either content or content_base64")
        return self

    def data(self) -> bytes | str:
        return base64.b64decode(self.content_base64) if self.content_base64 else self.content


class CheckArguments(_Arguments):
    code: str = Field(description="The code to run.")
    language: Language = Field(default="python", description="The script's language.")
    files: list[InputFile] = Field(
        default_factory=list, description="Files to put in the working folder first."
    )


class RunArguments(CheckArguments):
    artifact_paths: list[str] = Field(
        default_factory=list, description="Files in the working folder to return afterwards."
    )


def faults_text(error: ValidationError) -> str:
    """Pydantic's own text quotes the input, which may be long or hold injected arguments."""
    faults = ((".".join(map(str, each["loc"])), each["msg"]) for each in error.errors())
    return "; ".join(f"{place}: {message}" if place else message for place, message in faults)


def with_note_on_code(note: str) -> type[RunArguments]:
    description = f"{RunArguments.model_fields['code'].description}\n{note}"
    code = Field(description=description)
    return create_model(RunArguments.__name__, __base__=RunArguments, code=(str, code))


def inline_schema(arguments: type[BaseModel]) -> dict[str, Any]:
    """Its JSON Schema with no `$ref`, on which some hosts fail."""
    schema = arguments.model_json_schema()
    definitions = schema.pop("$defs", {})

    def inline(node: dict[str, Any]) -> dict[str, Any]:
        if reference := node.pop("$ref", None):
            node = definitions[reference.rpartition("/")[2]] | node
        node.pop("title", None)
        if "items" in node:
            node["items"] = inline(node["items"])
        if "properties" in node:
            node["properties"] = {name: inline(each) for name, each in node["properties"].items()}
        return node

    return inline(schema)
