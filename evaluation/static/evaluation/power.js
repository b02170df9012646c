// Power and cost, answered in place. Inside a study's form, the design is the one that it holds now.
const panel = document.getElementById("power-panel");
const button = panel.querySelector("button");
const answer = document.getElementById("power-answer");
const FROM_THE_STUDY = ["raters", "block_size", "between", "foil_share", "practice", "checks", "main_outcome"];
let latest = 0;

function question() {
  const studyForm = panel.closest("form");
  if (!studyForm) return new FormData(panel.querySelector("form"));
  const study = new FormData(studyForm);
  const body = new FormData();
  for (const name of ["csrfmiddlewaretoken", "task", ...FROM_THE_STUDY]) body.set(name, study.get(name) ?? "");
  body.set("conditions", study.getAll("conditions").length);
  body.set("items", panel.dataset.items);
  for (const input of panel.querySelectorAll("input")) body.set(input.name, input.files?.[0] ?? input.value);
  return body;
}

async function ask() {
  const turn = ++latest;
  answer.ariaBusy = true;
  let html = '<p class="note warning">The server did not answer. Check that you are still signed in, and try again.</p>';
  try {
    const response = await fetch(panel.dataset.address, { method: "POST", body: question(), redirect: "error" });
    if (response.ok) html = await response.text();
  } catch {
    // The warning above stands.
  }
  if (turn !== latest) return;
  answer.innerHTML = html;
  answer.ariaBusy = false;
}

button.addEventListener("click", () => ask().then(() => answer.scrollIntoView({ block: "nearest" })));
panel.addEventListener("keydown", ({ key, target }) => key === "Enter" && target.matches("input:not([type=file])") && ask());
if ("atOnce" in panel.dataset) {
  panel.addEventListener("change", ask);
  ask();
}
