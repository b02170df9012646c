// The study form's power panel: its own fields, and the size that the form holds now.
const panel = document.getElementById("power-panel");
const button = panel.querySelector("button");
const answer = document.getElementById("power-answer");

function tell(text) {
  answer.replaceChildren(Object.assign(document.createElement("p"), { className: "note warning", textContent: text }));
}

async function ask() {
  const study = new FormData(panel.closest("form"));
  if (study.get("task") === "preference") {
    return tell("Power is worked out for trials of one condition, not for pairwise choices.");
  }
  const body = new FormData();
  for (const name of ["csrfmiddlewaretoken", "raters", "block_size", "between", "foil_share", "main_outcome"]) {
    body.set(name, study.get(name) ?? "");
  }
  body.set("conditions", study.getAll("conditions").length);
  body.set("items", panel.dataset.items);
  for (const input of panel.querySelectorAll("input")) body.set(input.name, input.files?.[0] ?? input.value);
  const label = button.textContent;
  Object.assign(button, { disabled: true, textContent: "Working…" });
  try {
    const response = await fetch(panel.dataset.address, { method: "POST", body, redirect: "error" });
    if (!response.ok) throw new Error(response.statusText);
    answer.innerHTML = await response.text();
  } catch {
    tell("The server did not answer. Check that you are still signed in, and try again.");
  } finally {
    Object.assign(button, { disabled: false, textContent: label });
  }
}

button.addEventListener("click", ask);
panel.addEventListener("keydown", ({ key, target }) => key === "Enter" && target.matches("input:not([type=file])") && ask());
