// An element with data-refresh="ADDRESS" and data-seconds="N" fetches its content again that often.
import { updateChildren } from "./update.js";

const TIMEOUT_MS = 30000;
const RESET_CONTENT = 205;
const PLACE = "place before loading again";
const notice = document.getElementById("out-of-date");
// For each part that could not be refreshed, why not.
const troubles = new Map();
let isEdited = false;

function setTrouble(part, text) {
  if (text) troubles.set(part, text);
  else troubles.delete(part);
  const [first = ""] = troubles.values();
  if (notice.textContent !== first) Object.assign(notice, { textContent: first, className: first && "note warning" });
}

const leadsTo = (control) => `${control.nodeName} ${control.getAttribute("href") ?? control.form?.getAttribute("action")}`;

function focusAgain(within, focused) {
  const same = [...within.querySelectorAll("a, button")].find((control) => leadsTo(control) === focused);
  if (same) same.focus({ preventScroll: true });
  else document.activeElement.blur();
}

function loadAgain() {
  sessionStorage.setItem(PLACE, JSON.stringify({ path: location.pathname, top: scrollY, focused: leadsTo(document.activeElement) }));
  // Not location.reload(), which would offer to send a form again.
  location.replace(location.pathname + location.search);
}

function returnToPlace() {
  const { path, top, focused } = JSON.parse(sessionStorage.getItem(PLACE)) ?? {};
  sessionStorage.removeItem(PLACE);
  if (path !== location.pathname) return;
  scrollTo({ top });
  focusAgain(notice.parentElement, focused);
}

// When something appears above the focused control, that element may be made into another one.
function show(part, html) {
  const focused = part.contains(document.activeElement) && leadsTo(document.activeElement);
  updateChildren(part, new DOMParser().parseFromString(`<body>${html}`, "text/html").body);
  if (focused && leadsTo(document.activeElement) !== focused) focusAgain(part, focused);
}

async function fetchPart(part) {
  try {
    const reply = await fetch(part.dataset.refresh, { redirect: "manual", signal: AbortSignal.timeout(TIMEOUT_MS) });
    return { status: reply.status, signedOut: reply.type === "opaqueredirect", html: await reply.text() };
  } catch {
    return {};
  }
}

async function keepFresh(part) {
  let shownAt = new Date();
  for (;;) {
    await new Promise((resume) => setTimeout(resume, 1000 * part.dataset.seconds));
    if (document.hidden) continue;
    const { status, signedOut, html } = await fetchPart(part);
    // The whole page goes to the sign-in page, which then leads back here and not to the part.
    if (signedOut) return loadAgain();
    if (status === RESET_CONTENT) {
      if (!isEdited && !document.activeElement.matches("input, select, textarea")) return loadAgain();
      setTrouble(part, "There is more to show. Send the form that you are filling in, or reload this page, to see it.");
      continue;
    }
    if (status === 403 || status === 404) return setTrouble(part, "What this page shows was deleted, or you may no longer see it.");
    if (status === 200) {
      show(part, html);
      shownAt = new Date();
    }
    const time = shownAt.toLocaleTimeString([], { timeStyle: "short" });
    setTrouble(part, status !== 200 && `The server is not answering, so this page shows how things stood at ${time}. It keeps trying.`);
  }
}

notice.parentElement.addEventListener("input", () => (isEdited = true));
returnToPlace();
document.querySelectorAll("[data-refresh]").forEach(keepFresh);
