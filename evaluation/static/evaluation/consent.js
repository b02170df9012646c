// An open link has no id, so the browser remembers the visit. People may share a browser, so the
// page only offers the way back to that place, and says when it was taken.
const form = document.querySelector("#offer form");
const note = document.getElementById("been-here");
const someoneElse = document.getElementById("someone-else");
const refusal = document.getElementById("refusal");
const visitKey = `visit ${location.pathname}`;
const startKey = `started ${location.pathname}`;

// Not the token that came with the page: after Back, that one is the earlier visit's.
function newVisit() {
  const bytes = crypto.getRandomValues(new Uint8Array(16));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

function show(earlier) {
  form.elements.visit.value = earlier ?? newVisit();
  note.hidden = someoneElse.hidden = !earlier;
  if (refusal) {
    refusal.hidden = Boolean(earlier);
    document.getElementById("offer").hidden = !earlier;
  }
}

function recall() {
  show(localStorage.getItem(visitKey));
  const started = Number(localStorage.getItem(startKey));
  const format = { dateStyle: "medium", timeStyle: "short" };
  note.querySelector("time").textContent = started ? new Date(started).toLocaleString([], format) : "";
}

// The last place went while this visitor was reading, so there is nothing to come back to.
if (refusal && form.elements.visit.value === localStorage.getItem(visitKey)) {
  [visitKey, startKey].forEach((key) => localStorage.removeItem(key));
}
recall();
window.addEventListener("pageshow", ({ persisted }) => persisted && recall());

form.addEventListener("submit", ({ submitter }) => {
  if (submitter.value !== "yes" || !note.hidden) return;
  localStorage.setItem(visitKey, form.elements.visit.value);
  localStorage.setItem(startKey, Date.now());
});

// The earlier visit is kept until this person agrees, so a slip here loses nobody's place.
someoneElse.addEventListener("click", () => {
  show(null);
  form.querySelector("button").focus();
});
