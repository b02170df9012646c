// Power and cost, answered in place.
const panel = document.getElementById("power-panel");
const button = panel.querySelector("button");
const answer = document.getElementById("power-answer");
let latest = 0;

async function ask() {
  const turn = ++latest;
  answer.ariaBusy = true;
  let html = '<p class="note warning">The server did not answer. Check that you are still signed in, and try again.</p>';
  try {
    const response = await fetch(panel.dataset.address, { method: "POST", body: new FormData(panel.querySelector("form")), redirect: "error" });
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
panel.addEventListener("change", ask);
ask();
