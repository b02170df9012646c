// Times the trial in the page. Without this script the form still works, and has no page time.
const clock = document.querySelector("[name=page_ms]");
const shownAt = performance.now();

// This page may be the reply to a form. Reloading it should not offer to send that again.
history.replaceState(null, "");

clock.form.addEventListener("submit", () => {
  clock.value = Math.round(Number(clock.dataset.earlier) + performance.now() - shownAt);
});
