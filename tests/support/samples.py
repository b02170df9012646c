"""Small made-up corpora and studies."""

import csv
import random
import uuid

from bs4 import BeautifulSoup

from analysis.explanations import write_explanations
from evaluation.core.projects import project_named
from evaluation.models import ExplanationSet, Item, Stimulus
from evaluation.studies.drafts import create_study
from evaluation.studies.launch import launch_study
from evaluation.studies.study_file import create_from_settings

WORDS = {
    "Animals": "dog cat horse sparrow salmon rabbit wolf eagle goat otter lion beetle frog owl",
    "Cooking": "bread soup butter garlic oven pasta sauce cheese onion skillet flour stew pie rice",
    "Music": "guitar piano violin melody chord drum trumpet choir opera flute song tempo harp",
}
FULL_SITTING = {
    "practice": 2,
    "checks": 2,
    "comprehension": [
        {"text": "What do you judge?", "options": ["Texts", "Songs"], "answer": "Texts"}
    ],
    "questions": [{"name": "clear", "text": "How clear was it?", "low": "Murky", "high": "Clear"}],
    "questionnaire": [
        {"name": "role", "text": "Your role?", "kind": "choice", "options": ["Student", "Other"]},
        {"name": "notes", "text": "Any comments?", "kind": "text", "required": False},
    ],
}
EXPLANATION_TASKS = ["verification", "simulation", "decision", "preference"]
CONDITIONS = ["secret-plain", "secret-rich", "secret-short", "secret-swapped"]


def write_corpus(path, per_topic=40, header=("text", "label")):
    chance = random.Random(0)
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(header)
        for _ in range(per_topic):
            for topic, words in WORDS.items():
                first, *rest = chance.sample(words.split(), 8)
                writer.writerow([f"The {first} with the {' and '.join(rest)}.", topic])
    return path


def make_explanations(items=6, conditions=2, project=None):
    explanations = ExplanationSet.objects.create(project=project or project_named(), name="Sample")
    chance = random.Random(0)
    kinds = [
        explanations.conditions.create(name=name, title=name.title())
        for name in CONDITIONS[:conditions]
    ]
    for number in range(items):
        topic = list(WORDS)[number % len(WORDS)]
        item = Item.objects.create(
            explanations=explanations,
            key=str(number),
            text=f"Hidden document {number}",
            true_label=topic,
        )
        for kind in kinds:
            content = {"keywords": chance.sample(WORDS[topic].split(), 6)}
            Stimulus.objects.create(item=item, condition=kind, label=topic, content=content)
    return explanations


def explanation_rows(items=12):
    """An apt condition of highlights, and a vague one of prose. Every fourth label is wrong."""
    chance, topics = random.Random(0), list(WORDS)
    for number in range(items):
        topic = topics[number % 3]
        label = topics[(number + 1) % 3] if number % 4 == 3 else topic
        own, *others = chance.sample(WORDS[topic].split(), 3)
        cue = chance.choice(WORDS[label].split()) if label != topic else others.pop()
        document = f"Quarterly memo {number}: the {own}, the {others[0]} and a {cue} yesterday."
        shared = {
            "item": f"doc-{number}",
            "label": label,
            "true_label": topic,
            "document": document,
        }
        yield shared | {"condition": "secret-vague", "explanation": "It simply seemed so."}
        yield shared | {"condition": "secret-apt", "explanation": [(cue, 0.9), ("yesterday", -0.3)]}


def imported_study(folder, items=12, launch=True, **design):
    write_explanations(folder / "explanations.jsonl", explanation_rows(items))
    settings = {
        "explanations": folder / "explanations.jsonl",
        "raters": 1,
        "block_size": 4,
    } | design
    study = create_from_settings(project=project_named(), settings=settings)
    return launch_study(study=study) if launch else study


def stimulus_rows(items=6, conditions=("secret-old", "secret-new")):
    """The text of an output says which item and which of the conditions it is."""
    for number in range(items):
        for place, condition in enumerate(conditions):
            yield {
                "item": f"case-{number}",
                "condition": condition,
                "input": f"Question {number}",
                "output": f"Reply {number}.{place}",
            }


def write_table(path, rows):
    rows = list(rows)
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(dict.fromkeys(key for row in rows for key in row)))
        writer.writeheader()
        writer.writerows(rows)
    return path


def table_study(folder, rows=None, launch=True, **design):
    table = write_table(folder / "outputs.csv", rows or stimulus_rows())
    settings = {"stimuli": table, "raters": 1, "block_size": 3} | design
    study = create_from_settings(project=project_named(), settings=settings)
    return launch_study(study=study) if launch else study


def make_study(items=6, conditions=2, launch=True, project=None, **design):
    design = {"name": "Secret study", "raters": 1, "block_size": 3} | design
    study = create_study(explanations=make_explanations(items, conditions, project), **design)
    return launch_study(study=study) if launch else study


def soup(response):
    return BeautifulSoup(response.content, "html.parser")


def hidden_fields(response):
    return {field["name"]: field["value"] for field in soup(response).select("[type=hidden]")}


class Person:
    """Takes part through the real pages, with Django's test client."""

    def __init__(self, client, study, person_id=None):
        self.client = client
        self.entry = f"{study.entry_path}?id={person_id or uuid.uuid4().hex}"

    def consent(self):
        form = hidden_fields(self.client.get(self.entry))
        self.page = self.client.post(self.entry, form | {"consent": "yes"}, follow=True)
        self.address = self.page.request["PATH_INFO"]
        return self

    def start(self):
        """Consent, and go past the instructions."""
        return self.answer() if soup(self.consent().page).select_one("#step") else self

    def answer(self, **values):
        """Send this page: by default each question's first option, and a confidence of 4."""
        options = soup(self.page).select("[type=radio]")
        firsts = {option["name"]: option["value"] for option in reversed(options)}
        form = hidden_fields(self.page) | firsts | {"confidence": 4, "page_ms": 2500} | values
        self.page = self.client.post(self.address, form, follow=True)
        return self

    def finish(self, **values):
        for _ in range(1000):
            if not soup(self.page).select_one("#step"):
                return self
            self.answer(**values)
        raise AssertionError("the last page never came")

    @property
    def code(self):
        code = soup(self.page).select_one("#completion-code")
        return code and code.text

    @property
    def text(self):
        return soup(self.page).get_text(" ", strip=True)
