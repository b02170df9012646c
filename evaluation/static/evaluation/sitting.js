// Times each page, sends it without a reload, and keeps trying while the connection is down.
// Without this script the forms still work, and have no page time.
const LONGEST_WAIT_MS = 5000;
const TIMEOUT_MS = 20000;
const SLOW_SAVE_MS = 1500;
const NEXT_DIGIT_MS = 700;
let shownAt;
// When the clock was stopped, while a trial's media are loading.
let pausedAt = null;
let signals;
let sending;
// The latest digits typed, their question and their time.
let typed;

const stepForm = () => document.getElementById("step");
const elapsedMs = () => (pausedAt ?? performance.now()) - shownAt;

document.addEventListener("signal", ({ detail }) => signals.add(detail));
document.addEventListener("pause-clock", () => (pausedAt = performance.now()));
document.addEventListener("resume-clock", () => {
  shownAt = performance.now() - elapsedMs();
  pausedAt = null;
});

// A page's time and signals so far are kept whenever it goes out of view, as it does on a reload.
function keepMeasures() {
  const shown = stepForm()?.elements.shown.value;
  if (!shown || Number.isNaN(shownAt)) return;
  const elapsed = elapsedMs();
  localStorage.setItem("measures", JSON.stringify({ shown, elapsed, signals: [...signals] }));
}

function resumeMeasures() {
  try {
    const kept = JSON.parse(localStorage.getItem("measures"));
    if (!kept || kept.shown !== stepForm().elements.shown.value) return;
    shownAt = performance.now() - kept.elapsed;
    kept.signals.forEach((signal) => signals.add(signal));
  } catch {
    // Storage is blocked, so any earlier time is lost. No time is better than too short a one.
    shownAt = NaN;
  }
}

// A page of several trials takes long to fill in, so the browser keeps it until it is stored.
const trialFields = () => [...document.querySelectorAll(".trial [name]")];

function keepDraft() {
  if (sending || !trialFields().length) return;
  const draft = { page: location.pathname + stepForm().elements.shown.value, fields: [...new FormData(stepForm())] };
  try {
    localStorage.setItem("draft", JSON.stringify(draft));
  } catch {
    // Storage is blocked, so a reload empties the page.
  }
}

function resumeDraft() {
  try {
    const draft = JSON.parse(localStorage.getItem("draft"));
    if (!draft?.page.startsWith(location.pathname)) return;
    if (draft.page !== location.pathname + stepForm()?.elements.shown.value) return localStorage.removeItem("draft");
    const kept = new URLSearchParams(draft.fields);
    for (const field of trialFields()) {
      if (field.matches("[type=radio], [type=checkbox]")) field.checked = kept.getAll(field.name).includes(field.value);
      else field.value = kept.get(field.name) ?? "";
      // Text that came back this way must not look as if a program had filled the box.
      if (field.matches("textarea")) field.defaultValue = field.value;
    }
  } catch {
    // Storage is blocked.
  }
}

for (const type of ["input", "click", "keyup"]) document.addEventListener(type, () => setTimeout(keepDraft));

function showStatus(id) {
  for (const status of document.querySelectorAll(".status p")) status.hidden = status.id !== id;
}

function begin() {
  const heading = document.querySelector("h1");
  heading.tabIndex = -1;
  heading.focus();
  window.scrollTo(0, 0);
  const refused = document.querySelector(".trial:has(.error) h2");
  refused?.focus();
  refused?.scrollIntoView();
  if (!refused) resumeDraft();
  shownAt = performance.now() - Number(stepForm()?.elements.page_ms.dataset.earlier);
  document.querySelectorAll(".slider").forEach(followBox);
  sending = false;
  typed = null;
  signals = new Set(stepForm()?.elements.signals.value.split(" "));
  if (navigator.webdriver) signals.add("automated");
  if (document.hidden) signals.add("hidden");
}

// Sending a page twice stores it once, so it is always safe to try again.
async function sendUntilAnswered(body) {
  const slow = setTimeout(showStatus, SLOW_SAVE_MS, "saving");
  for (let wait = 250; ; wait = Math.min(2 * wait, LONGEST_WAIT_MS)) {
    try {
      const signal = AbortSignal.timeout?.(TIMEOUT_MS);
      const reply = await fetch(location.href, { method: "POST", body, signal });
      if (reply.status < 500 && reply.status !== 429) {
        const page = await reply.text();
        clearTimeout(slow);
        return page;
      }
    } catch {
      // The connection dropped.
    }
    clearTimeout(slow);
    showStatus("offline");
    await new Promise((resume) => setTimeout(resume, wait));
  }
}

document.addEventListener("submit", async (event) => {
  const form = stepForm();
  if (event.target !== form) return;
  event.preventDefault();
  if (sending) return;
  sending = true;
  form.elements.page_ms.value = Number.isNaN(shownAt) ? "" : Math.round(elapsedMs());
  form.elements.signals.value = [...signals].join(" ");
  const body = new URLSearchParams(new FormData(form));
  form.querySelectorAll("fieldset").forEach((question) => (question.disabled = true));

  const next = new DOMParser().parseFromString(await sendUntilAnswered(body), "text/html");
  if (!next.querySelector("main h1")) return location.reload();
  document.title = next.title;
  document.querySelector("main").replaceWith(next.querySelector("main"));
  begin();
});

// The next page can arrive between the two halves of a double click, and may require no answer.
document.addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.closest("#step > .buttons button")) event.preventDefault();
});

// A digit answers the first open question, unless it completes a number such as 10.
function typeDigit(digit, { target, timeStamp: at }) {
  const recent = typed && at - typed.at < NEXT_DIGIT_MS;
  if (recent && typed.question?.querySelector(`[data-key^="${typed.digits}${digit}"]`)) {
    typed = { question: typed.question, digits: typed.digits + digit, at };
  } else {
    const unanswered = [...stepForm().querySelectorAll("fieldset:has([data-key]):not(:has(:checked))")];
    // Where trials share a page, those above the one in hand are passed over.
    const trial = target.closest(".trial");
    const isAbove = (each) => trial?.compareDocumentPosition(each) & Node.DOCUMENT_POSITION_PRECEDING;
    const open = unanswered.find((each) => !isAbove(each));
    typed = { question: open ?? target.closest("fieldset"), digits: digit, at };
  }
  const option = typed.question?.querySelector(`[data-key="${typed.digits}"]`);
  option?.click();
  option?.focus();
}

// Shortcuts act only while focus is in the form, and never inside a text box.
document.addEventListener("keydown", (event) => {
  const form = stepForm();
  const plain = !(event.ctrlKey || event.metaKey || event.altKey || event.repeat);
  if (!plain || !form?.contains(event.target) || event.target.matches("textarea, a")) return;
  // By the key's place too, for keyboards with other digits.
  const digit = /^\d$/.exec(event.key)?.[0] ?? /^Digit(\d)$/.exec(event.code)?.[1];
  if (event.key === "Enter" && !event.target.matches("audio, summary")) {
    event.preventDefault();
    form.requestSubmit();
  } else if (digit && !event.target.matches("[type=number], [type=range]")) {
    typeDigit(digit, event);
  }
});

// A slider's number box is what is sent. The track and the box follow each other.
function followBox(slider) {
  const [track, box] = slider.querySelectorAll("input");
  if (box.value !== "") track.value = box.value;
  track.classList.toggle("set", box.value !== "");
}

// A click on the middle of an untouched track changes no value, and still is an answer.
for (const type of ["input", "click"]) {
  document.addEventListener(type, ({ target }) => {
    const slider = target.matches("input") && target.closest(".slider");
    if (!slider) return;
    if (target.type === "range") slider.querySelector("[type=number]").value = target.value;
    followBox(slider);
  });
}

document.addEventListener("visibilitychange", () => {
  if (!document.hidden) return;
  // Kept before the signal is added, because a reload hides the page too.
  try {
    keepMeasures();
  } finally {
    signals.add("hidden");
  }
});
document.addEventListener("paste", ({ target }) => target.matches("textarea") && signals.add("pasted"));
window.addEventListener("beforeunload", (event) => {
  if (sending && document.querySelector(".status p:not([hidden])")) event.preventDefault();
});

// This page may be the reply to a form. Reloading it should not offer to send that again.
history.replaceState(null, "");
begin();
resumeMeasures();
