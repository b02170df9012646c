// An element with data-refresh="ADDRESS" and data-seconds="N" fetches its content again that often.
import { updateChildren } from "./update.js";

const TIMEOUT_MS = 30000;
const RESET_CONTENT = 205;
const notice = document.getElementById("out-of-date");
// For each part that could not be refreshed, why not.
const troubles = new Map();

function setTrouble(part, text) {
  if (text) troubles.set(part, text);
  else troubles.delete(part);
  const [first = ""] = troubles.values();
  if (notice.textContent !== first) Object.assign(notice, { textContent: first, className: first && "note warning" });
}

// Not location.reload(), which would offer to send a form again.
const loadAgain = () => location.replace(location.pathname + location.search);

const leadsTo = (control) => `${control.nodeName} ${control.getAttribute("href") ?? control.form?.getAttribute("action")}`;

// When something appears above the focused control, that element may be made into another one.
function show(part, html) {
  const focused = part.contains(document.activeElement) && leadsTo(document.activeElement);
  updateChildren(part, new DOMParser().parseFromString(`<body>${html}`, "text/html").body);
  if (!focused || leadsTo(document.activeElement) === focused) return;
  const same = [...part.querySelectorAll("a, button")].find((control) => leadsTo(control) === focused);
  if (same) same.focus({ preventScroll: true });
  else document.activeElement.blur();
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
    if (signedOut || status === RESET_CONTENT) return loadAgain();
    if (status === 403 || status === 404) return setTrouble(part, "What this page shows was deleted, or you may no longer see it.");
    if (status === 200) {
      show(part, html);
      shownAt = new Date();
    }
    const time = shownAt.toLocaleTimeString([], { timeStyle: "short" });
    setTrouble(part, status !== 200 && `The server is not answering, so this page shows how things stood at ${time}. It keeps trying.`);
  }
}

document.querySelectorAll("[data-refresh]").forEach(keepFresh);
