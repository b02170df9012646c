// A form goes once for a double click. It is free again soon, since a download leaves the page.
const DOUBLE_CLICK_MS = 2000;
const justSent = new WeakSet();

document.addEventListener("submit", (event) => {
  const form = event.target;
  const question = form.dataset.confirm;
  if (justSent.has(form) || (question && !window.confirm(question))) {
    event.preventDefault();
    return;
  }
  justSent.add(form);
  setTimeout(() => justSent.delete(form), DOUBLE_CLICK_MS);
  if (event.submitter?.dataset.busy) {
    event.submitter.textContent = event.submitter.dataset.busy;
    event.submitter.disabled = true;
  }
});

document.addEventListener("click", async ({ target }) => {
  if (target.dataset.copy) {
    await navigator.clipboard.writeText(target.dataset.copy);
    target.textContent = "Copied";
  }
});

// The back button may restore a page whose button still says that it is busy.
window.addEventListener("pageshow", (event) => event.persisted && location.reload());

// The admin's theme would copy a chosen file's name into the nearest text field.
document.addEventListener(
  "change",
  (event) => event.target.matches(".sp input[type=file]") && event.stopPropagation(),
  true,
);
