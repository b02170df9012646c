// Answer in place: a reloaded form would forget its file, which is not stored anywhere.
const form = document.getElementById("analyze-form");

form.addEventListener("submit", async (event) => {
  const button = event.submitter;
  if (button.name === "download") return;
  event.preventDefault();
  const label = button.textContent;
  Object.assign(button, { disabled: true, textContent: "Fitting the models…" });
  try {
    const response = await fetch(location.href, { method: "POST", body: new FormData(form) });
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    const answer = page.getElementById("analysis");
    document.getElementById("analysis").replaceChildren(...answer.childNodes);
    document.getElementById("analysis").scrollIntoView({ behavior: "smooth" });
  } catch {
    form.submit();
  } finally {
    Object.assign(button, { disabled: false, textContent: label });
  }
});
