// Times each page, sends it without a reload, and keeps trying while the connection is down.
// Without this script the forms still work, and have no page time.
const LONGEST_WAIT_MS = 5000;
const TIMEOUT_MS = 20000;
let shownAt;
let signals;
let sending;

const stepForm = () => document.getElementById("step");

function begin() {
  const heading = document.querySelector("h1");
  heading.tabIndex = -1;
  heading.focus();
  window.scrollTo(0, 0);
  shownAt = performance.now();
  sending = false;
  signals = new Set(stepForm()?.elements.signals.value.split(" "));
  if (navigator.webdriver) signals.add("automated");
  if (document.hidden) signals.add("hidden");
}

// Sending a page twice stores it once, so it is always safe to try again.
async function sendUntilAnswered(body) {
  for (let wait = 250; ; wait = Math.min(2 * wait, LONGEST_WAIT_MS)) {
    try {
      const signal = AbortSignal.timeout?.(TIMEOUT_MS);
      const reply = await fetch(location.href, { method: "POST", body, signal });
      if (reply.status < 500 && reply.status !== 429) return await reply.text();
    } catch {
      // The connection dropped.
    }
    document.getElementById("offline").hidden = false;
    await new Promise((resume) => setTimeout(resume, wait));
  }
}

document.addEventListener("submit", async (event) => {
  const form = stepForm();
  if (event.target !== form) return;
  event.preventDefault();
  if (sending) return;
  sending = true;
  const clock = form.elements.page_ms;
  clock.value = Math.round(Number(clock.dataset.earlier) + performance.now() - shownAt);
  form.elements.signals.value = [...signals].join(" ");
  const body = new URLSearchParams(new FormData(form));
  form.querySelectorAll("fieldset").forEach((question) => (question.disabled = true));

  const next = new DOMParser().parseFromString(await sendUntilAnswered(body), "text/html");
  if (!next.querySelector("main h1")) return location.reload();
  document.title = next.title;
  document.querySelector("main").replaceWith(next.querySelector("main"));
  begin();
});

// Shortcuts act only while focus is in the form, and never inside a text box.
document.addEventListener("keydown", (event) => {
  const form = stepForm();
  const plain = !(event.ctrlKey || event.metaKey || event.altKey || event.repeat);
  if (!plain || !form?.contains(event.target) || event.target.matches("textarea, a")) return;
  // By the key's place too, for keyboards with other digits.
  const digit = /^[1-9]$/.exec(event.key)?.[0] ?? /^Digit([1-9])$/.exec(event.code)?.[1];
  if (event.key === "Enter") {
    event.preventDefault();
    form.requestSubmit();
  } else if (digit) {
    const open = form.querySelector(".choices:not(:has(:checked))");
    const option = (open ?? event.target.closest(".choices"))?.querySelectorAll("input")[digit - 1];
    option?.click();
    option?.focus();
  }
});

document.addEventListener("visibilitychange", () => document.hidden && signals.add("hidden"));
document.addEventListener("paste", ({ target }) => target.matches("textarea") && signals.add("pasted"));
window.addEventListener("beforeunload", (event) => {
  if (sending && document.getElementById("offline")?.hidden === false) event.preventDefault();
});

// This page may be the reply to a form. Reloading it should not offer to send that again.
history.replaceState(null, "");
begin();
