// An open link has no id. Remembering the visit brings someone who opens it again back to
// their own place, instead of giving them a second one.
const form = document.getElementById("consent");
const note = document.getElementById("been-here");
const key = `visit ${location.pathname}`;
const fresh = form.elements.visit.value;

function recall() {
  const earlier = localStorage.getItem(key);
  form.elements.visit.value = earlier ?? fresh;
  note.hidden = !earlier;
}

if (!location.search) {
  recall();
  form.addEventListener("submit", ({ submitter }) => {
    if (submitter.value === "yes") localStorage.setItem(key, form.elements.visit.value);
  });
  note.querySelector("button").addEventListener("click", () => {
    localStorage.removeItem(key);
    recall();
  });
}
