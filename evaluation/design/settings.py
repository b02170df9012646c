"""What every table of a study file shares: strict checking, and a stored form that never drifts."""

from collections.abc import Iterable
from difflib import get_close_matches
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    SerializerFunctionWrapHandler,
    ValidationInfo,
    field_validator,
    model_serializer,
)

from analysis.stimuli import column_key

# PostgreSQL cannot store NUL.
Text = Annotated[str, Field(max_length=20_000, pattern=r"^[^\x00]*$")]
Line = Annotated[Text, Field(min_length=1, max_length=1000)]
Column = Annotated[Line, AfterValidator(column_key)]
MISPLACED = "this is a setting of the whole study, so move it above the first [table]"
_SPARSE = {"sparse": True}


def sparse(default: Any, **options: Any) -> Any:
    """A setting that is stored only when it differs from its default, which must never change.

    Declare every new setting this way, so that a study which does not use it keeps its hash.
    """
    return Field(default, json_schema_extra=dict(_SPARSE), **options)


class Settings(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        str_strip_whitespace=True,
        coerce_numbers_to_str=True,
        allow_inf_nan=False,
    )

    @field_validator("*", mode="before")
    @classmethod
    def _true_is_not_one(cls, value: Any, info: ValidationInfo) -> Any:
        annotation = cls.model_fields[str(info.field_name)].annotation
        if isinstance(value, bool) and annotation not in (bool, bool | None):
            raise ValueError("this is not a setting that can be true or false")
        return value

    @model_serializer(mode="wrap")
    def _without_unused_settings(self, serialize: SerializerFunctionWrapHandler) -> Any:
        fields = type(self).model_fields
        return {
            name: value
            for name, value in serialize(self).items()
            if fields[name].json_schema_extra != _SPARSE or value != fields[name].default
        }


def hint(choices: Iterable[str], value: str) -> str:
    close = get_close_matches(value.lower(), list(choices), n=1, cutoff=0.7)
    return f" Did you mean {close[0]}?" if close else ""


def must_be_one_of(choices: Iterable[str], value: str, what: str) -> None:
    if value not in (known := list(choices)):
        advice = hint(known, value) or f" Choose from {', '.join(known)}."
        raise ValueError(f"There is no {what} {value!r}.{advice}")
