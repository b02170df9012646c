from django import forms, template

register = template.Library()


@register.simple_tag
def power_fields() -> list[forms.BoundField]:
    """What the study form does not already ask. Naming another form keeps them out of that one."""
    # Every command loads the template tags, and few need the statistics.
    from evaluation.reports.power import PowerForm

    form = PowerForm(auto_id="power_%s")
    names = ("difference", "sd", "target", "hourly_pay", "fee", "seconds", "other_seconds")
    for name in names:
        form.fields[name].widget.attrs["form"] = "power"
    return [form[name] for name in names]
