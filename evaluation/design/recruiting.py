"""What a researcher chooses about recruiting: the [recruiting] table of study.toml."""

import re
from typing import Annotated, Any, Literal, Self
from urllib.parse import urljoin, urlsplit

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, field_validator, model_validator

from hits.catalog import RECRUITERS
from hits.link import completion_address
from hits.money import to_cents, to_decimal
from hits.recruiter import DEVICES, Audience, Exit, Recruiter

LINK = "link"
LINK_SETTINGS = (
    "id_parameter",
    "require_id",
    "completion_url",
    "completion_code",
    "screened_out_url",
    "invitations",
)
OWN_FILTER_SETTINGS = ("filters", "filter_set", "devices", "simultaneous")
APPROVAL_RULES = {
    "finished": "Everyone who finishes",
    "unflagged": "Everyone who finishes without a quality flag; I review the others",
    "by_hand": "Nobody; I review everyone",
}

Amount = Annotated[str, BeforeValidator(lambda v: to_decimal(to_cents(str(v))) if v != "" else "")]
Text = Annotated[str, Field(pattern=r"^[^\x00]*$")]
Names = Annotated[list[Annotated[Text, Field(min_length=1, max_length=100)]], Field(max_length=200)]
Choices = Annotated[list[Annotated[Text, Field(max_length=500)]], Field(max_length=300)]


class RecruitingSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, str_strip_whitespace=True)

    recruiter: str = LINK

    id_parameter: str = Field(default="id", pattern=r"^[A-Za-z][\w.-]{0,39}$")
    require_id: bool = False
    completion_url: Text = Field(default="", max_length=2000)
    completion_code: Text = Field(default="", max_length=100)
    screened_out_url: Text = Field(default="", max_length=2000)
    invitations: int = Field(default=0, ge=0, le=100_000)

    title: Text = Field(default="", max_length=128)
    description: Text = Field(default="", max_length=2000)
    explicit: bool = False
    reward: Amount = ""
    currency: Literal["USD", "GBP"] = "USD"
    minutes: int = Field(default=0, ge=0, le=600)
    budget: Amount = ""
    approve: Literal["finished", "unflagged", "by_hand"] = "finished"
    repeat: bool = False

    preset: str = ""
    countries: Names = []
    languages: Names = []
    min_approval_rate: int = Field(default=0, ge=0, le=100)
    min_approved: int = Field(default=0, ge=0, le=100_000)
    masters: bool = False
    not_in_studies: Names = []
    filters: dict[Annotated[str, Field(pattern=r"^[\w.-]{1,200}$")], Choices] = {}
    filter_set: str = ""
    devices: Names = []
    simultaneous: int = Field(default=0, ge=0, le=100_000)

    @field_validator("filters", mode="before")
    @classmethod
    def _read_filters(cls, given: Any) -> Any:
        """The form and the command give lines like `sex = Female | Male`, and the file a table."""
        if isinstance(given, str | list):
            lines = given.splitlines() if isinstance(given, str) else map(str, given)
            pairs = [line.partition("=") for line in lines if line.strip()]
            given = {name.strip().lower(): values for name, _, values in pairs}
            if len(given) < len(pairs):
                raise ValueError("give each filter once, with | between its values")
        if not isinstance(given, dict):
            return given
        chosen = {}
        for name, values in given.items():
            parts = values if isinstance(values, list) else str(values).split("|")
            chosen[name] = [text for each in parts if (text := str(each).strip())]
            if not chosen[name]:
                raise ValueError(f"{name!r} has no values. Write a filter like age = 25..60")
            if name in ("custom_allowlist", "custom_blocklist"):
                raise ValueError(
                    f"{name} would keep people's ids here, where they cannot be erased. Put it in "
                    "a filter set on Prolific, and give that set's id"
                )
        return chosen

    @field_validator("filter_set")
    @classmethod
    def _is_an_id(cls, given: str) -> str:
        if not re.fullmatch(r"[0-9A-Za-z]{0,64}", given):
            raise ValueError("give the set's id, which has only letters and digits")
        return given

    @field_validator("devices")
    @classmethod
    def _are_devices(cls, given: list[str]) -> list[str]:
        named = {name.lower() for name in given}
        if unknown := sorted(named - set(DEVICES)):
            raise ValueError(f"{unknown[0]!r} is not one of {', '.join(DEVICES)}")
        return [name for name in DEVICES if name in named]

    @model_validator(mode="after")
    def _parts_agree(self) -> Self:
        if self.recruiter != LINK and self.recruiter not in RECRUITERS:
            known = ", ".join([*RECRUITERS, LINK])
            raise ValueError(f"There is no recruiter {self.recruiter!r}. Choose from {known}")
        own = (
            LINK_SETTINGS
            if not self.paid
            else set(RecruitingSettings.model_fields) - set(LINK_SETTINGS)
        )
        if self.paid and not self.client.has_own_filters:
            own = set(own) - set(OWN_FILTER_SETTINGS)
        if foreign := sorted(set(self.chosen) - {"recruiter", *own}):
            raise ValueError(f"{foreign[0]} does not apply when the recruiter is {self.recruiter}")
        addresses = {"completion": self.completion_url, "screen-out": self.screened_out_url}
        for name, url in addresses.items():
            if url and not (urlsplit(url).scheme in ("http", "https") and urlsplit(url).netloc):
                raise ValueError(f"The {name} address must start with https://")
        if not self.paid:
            return self
        if not (self.reward_cents and self.minutes):
            raise ValueError("Give the reward, and the minutes that one person needs")
        if self.currency not in self.client.minimum_hourly:
            raise ValueError(f"{self.client.label} does not pay in {self.currency}")
        if self.preset and self.preset not in self.client.audience_presets:
            raise ValueError(f"{self.client.label} has no preset {self.preset!r}")
        return self

    def link_exit(self, outcome: str, *, person: str, code: str) -> Exit:
        """Only someone who has finished gets a code: a panel pays whoever brings it."""
        addresses = {"finished": self.completion_url, "screened_out": self.screened_out_url}
        code = (self.completion_code or code) if outcome == "finished" else ""
        # Anyone without an address of their own goes to the panel's home page, which pays nothing.
        address = addresses.get(outcome) or (
            self.completion_url and urljoin(self.completion_url, "/")
        )
        return Exit(code, completion_address(address, person=person, code=code))

    @property
    def chosen(self) -> dict[str, Any]:
        return self.model_dump(exclude_defaults=True)

    @property
    def paid(self) -> bool:
        return self.recruiter != LINK

    @property
    def client(self) -> type[Recruiter]:
        return RECRUITERS[self.recruiter].client

    @property
    def label(self) -> str:
        return self.client.label if self.paid else "a link"

    @property
    def reward_cents(self) -> int:
        return to_cents(self.reward or "0")

    @property
    def audience(self) -> Audience:
        """The preset, with whatever is chosen besides."""
        preset = self.client.audience_presets.get(self.preset, Audience())
        return Audience(
            countries=tuple(self.countries) or preset.countries,
            languages=tuple(self.languages) or preset.languages,
            min_approval_rate=self.min_approval_rate or preset.min_approval_rate,
            min_approved=self.min_approved or preset.min_approved,
            masters=self.masters or preset.masters,
            not_in_studies=tuple(self.not_in_studies),
            filters=self.filters,
            filter_set=self.filter_set,
            devices=tuple(self.devices),
        )
