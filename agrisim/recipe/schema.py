"""The base of every settings class: frozen, closed to unknown keys, and refusing in one line."""

import reprlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, Self, get_origin

import pydantic
from pydantic import BaseModel, ConfigDict, Field

from agrisim.errors import AgrisimError, blaming, suggest
from agrisim.recipe.yamlfile import read_yaml


def number(default: Any, low: float, high: float, description: str) -> Any:
    return Field(default, ge=low, le=high, description=description)


class Schema(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    def __init__(self, /, **values: Any) -> None:
        try:
            super().__init__(**values)
        except pydantic.ValidationError as error:
            raise AgrisimError(_explain(error)) from None

    # Nested models must raise pydantic's own error, which gathers the full key on its way out.
    __init__.__pydantic_base_init__ = True  # type: ignore[attr-defined]

    @pydantic.model_validator(mode="before")
    @classmethod
    def _name_the_near_miss(cls, values: Any) -> Any:
        for key, value in values.items() if isinstance(values, Mapping) else ():
            if key not in cls.model_fields:
                raise ValueError(f"unknown key '{key}'; {suggest(str(key), cls.model_fields)}")
            if isinstance(value, bool) and get_origin(cls.model_fields[key].annotation) is not Literal:
                raise ValueError(f"'{key}' cannot be {str(value).lower()}")
        return values

    @classmethod
    def read(cls, path: Path) -> Self:
        values = read_yaml(path)
        with blaming(path):
            return cls(**values)

    def replace(self, **changes: Any) -> Self:
        """A validated copy with some settings changed."""
        return type(self)(**{**vars(self), **changes})


def _explain(error: pydantic.ValidationError) -> str:
    first = error.errors()[0]
    key = ".".join(str(part) for part in first["loc"])
    if first["type"] == "value_error":
        message = str(first["ctx"]["error"])
    elif first["type"] == "missing":
        message = "is required"
    elif first["type"] == "model_type":
        message = f"should hold keys and values, not {reprlib.repr(first['input'])}"
    else:
        message = f"{first['msg'].removeprefix('Input ')}, not {reprlib.repr(first['input'])}"
    return f"{key}: {message}" if key else message
