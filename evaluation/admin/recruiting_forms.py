from collections.abc import Mapping
from typing import Any

from django import forms
from django.utils.safestring import mark_safe

from evaluation.design.recruiting import APPROVAL_RULES, LINK
from hits.catalog import RECRUITERS
from hits.recruiter import DEVICES


class NamesField(forms.CharField):
    def prepare_value(self, value: Any) -> Any:
        return ", ".join(value) if isinstance(value, list) else value

    def clean(self, value: Any) -> list[str]:
        return [name.strip() for name in super().clean(value).split(",") if name.strip()]


class FiltersField(forms.CharField):
    widget = forms.Textarea({"rows": 3, "placeholder": "age = 25..60"})

    def prepare_value(self, value: Any) -> Any:
        if not isinstance(value, dict):
            return value
        return "\n".join(f"{name} = {' | '.join(each)}" for name, each in sorted(value.items()))


def amount_field(label: str, help_text: str = "", *, required: bool = True) -> forms.CharField:
    widget = forms.TextInput({"inputmode": "decimal", "class": "amount"})
    return forms.CharField(label=label, help_text=help_text, required=required, widget=widget)


class LinkForm(forms.Form):
    id_parameter = forms.CharField(
        label="Parameter that holds a person's id",
        help_text="CloudResearch Connect adds participantId. For SONA, keep id and give it the "
        "link with ?id=%SURVEY_CODE% at the end.",
    )
    require_id = forms.BooleanField(label="Turn away anyone without an id", required=False)
    completion_url = forms.CharField(
        label="Where to send people at the end",
        help_text="Optional. {id} becomes their id, and {code} their completion code. Paste "
        "SONA's credit address as it is.",
        required=False,
    )
    completion_code = forms.CharField(
        label="One completion code for everyone",
        help_text="For a panel that expects its own, as Connect does. Empty gives each person "
        "a different code.",
        required=False,
    )
    screened_out_url = forms.CharField(
        label="Where to send people who are screened out",
        help_text="Optional. It is for those who fail the comprehension check. {id} becomes "
        "their id.",
        required=False,
    )
    invitations = forms.IntegerField(
        label="Single-use invitations",
        help_text="With 0, anyone who has the link may join. Otherwise only these links work.",
        min_value=0,
    )


class PaidForm(forms.Form):
    reward = amount_field("Reward for each person", "Like 1.50. Fees come on top.")
    currency = forms.ChoiceField(help_text="Your account's.")
    minutes = forms.IntegerField(label="Minutes that one person needs", min_value=1)
    budget = amount_field(
        "Budget", "A hard cap, fees included. Empty means the cost plus a tenth.", required=False
    )
    approve = forms.ChoiceField(
        label="Pay automatically", choices=list(APPROVAL_RULES.items()), widget=forms.RadioSelect
    )
    title = forms.CharField(
        label="Public title", help_text="Empty means the consent page's title.", required=False
    )
    description = forms.CharField(
        label="Public description", widget=forms.Textarea({"rows": 3}), required=False
    )
    explicit = forms.BooleanField(
        label="The study shows explicit content",
        help_text="Only people who have agreed to such content see it. The design's content "
        "warning is listed either way.",
        required=False,
    )
    countries = NamesField(help_text="Like US, GB. Empty admits everyone.", required=False)
    min_approval_rate = forms.IntegerField(label="Least approval rate, in %", min_value=0)
    min_approved = forms.IntegerField(label="Least number of approved tasks", min_value=0)


class ProlificForm(PaidForm):
    languages = NamesField(label="Fluent in", help_text="Like English.", required=False)
    not_in_studies = NamesField(
        label="Keep out people from these Prolific studies",
        help_text="Their ids. Studies that the design keeps out are added for you.",
        required=False,
    )
    filters = FiltersField(
        label="Other filters",
        # The address is relative to this form's page.
        help_text=mark_safe(
            "One on each line, like age = 25..60 or sex = Female | Male. "
            '<a href="../../filters/" target="_blank">Look up Prolific\'s filters</a>.'
        ),
        required=False,
    )
    filter_set = forms.CharField(
        help_text="The id of one that you saved on Prolific. It adds to the filters above.",
        required=False,
    )
    devices = forms.MultipleChoiceField(
        choices=[(name, name.title()) for name in DEVICES],
        widget=forms.CheckboxSelectMultiple,
        help_text="With none ticked, any device will do.",
        required=False,
    )
    simultaneous = forms.IntegerField(
        label="Most people working at once",
        help_text="0 sets no limit.",
        min_value=0,
        required=False,
    )

    def clean_simultaneous(self) -> int:
        return int(self.cleaned_data["simultaneous"] or 0)


class MTurkForm(PaidForm):
    masters = forms.BooleanField(label="Masters only (5% more in fees)", required=False)
    preset = forms.ChoiceField(
        choices=[("", "None"), ("paper", "The paper's: Masters in the US or Canada, above 98%")],
        required=False,
    )
    repeat = forms.BooleanField(
        label="Let a person take several HITs",
        help_text="Nobody meets an item twice. With one trial per person in the design, this is "
        "the paper's one explanation per HIT.",
        required=False,
    )


def recruiting_form(recruiter: str, data: Any, initial: dict[str, Any]) -> forms.Form:
    if recruiter == LINK:
        return LinkForm(data, initial=initial)
    form = {"prolific": ProlificForm, "mturk": MTurkForm}.get(recruiter, PaidForm)(
        data, initial=initial | {"minutes": initial["minutes"] or None}
    )
    currencies = RECRUITERS[recruiter].client.minimum_hourly
    form.fields["currency"].choices = [(each, each) for each in currencies]  # type: ignore[attr-defined]
    return form


class BonusForm(forms.Form):
    amount = amount_field("Amount for each person", "Like 0.50.")
    reason = forms.CharField(help_text="A person gets one bonus for one reason, never two.")


class MessageForm(forms.Form):
    text = forms.CharField(
        label="Message",
        widget=forms.Textarea({"rows": 4}),
        help_text="It goes in the ledger. Nobody gets the same message twice.",
    )


class ReasonForm(forms.Form):
    reason = forms.CharField(widget=forms.Textarea({"rows": 4}))

    def __init__(self, data: Any, categories: Mapping[str, str] = {}, likeliest: str = "") -> None:
        super().__init__(data)
        if categories:
            self.fields["category"] = forms.ChoiceField(
                choices=list(categories.items()), initial=likeliest, required=False
            )
            self.order_fields(["category"])
