// The study form. After each change the server draws it again, and this brings the page up to
// date in place. Without this script every step is on one page, and its buttons do the same.
import { updateChildren } from "./update.js";

const PAUSE_MS = 300;
const form = document.getElementById("study-form");
const byId = (id) => document.getElementById(id);
let changes = 0;
let saved = true;
let timer;
let queue = Promise.resolve();
let wantedPage;
let shownLook;

function showStep(step) {
  form.elements.step.value = step.id;
  for (const each of form.querySelectorAll(".step")) each.classList.toggle("current", each === step);
  for (const link of form.querySelectorAll("[data-step]")) link.ariaCurrent = link.dataset.step === step.id ? "step" : null;
}

function goTo(place) {
  const step = place.closest(".step");
  if (!step) return place.focus();
  if (step.id !== form.elements.step.value) {
    if (history.state?.step !== step.id) history.pushState({ step: step.id }, "");
    showStep(step);
    // The screen shows the consent page during that step, and a trial again after it.
    if (step.id === "consent" || form.elements.preview_page.value === "Consent" || wantedPage) {
      wantedPage = step.id === "consent" ? "Consent" : "Trial";
      changed(0);
    }
  }
  place.closest("details")?.setAttribute("open", "");
  if (place === step) {
    step.focus({ preventScroll: true });
    return form.scrollIntoView();
  }
  (place.querySelector(".field :is(input, select, textarea)") ?? place.querySelector("button") ?? place).focus();
}

// Only the body is replaced where that will do, so that the screen neither blinks nor scrolls.
function showScreen(frame, html) {
  // The page says when it was made, which is no reason to show it again.
  const look = html.replace(/name="(shown|visit)" value="[^"]*"/g, "");
  if (look === shownLook) return;
  shownLook = look;
  const [shown, next] = [frame.contentDocument, new DOMParser().parseFromString(html, "text/html")];
  const styles = (page) => [...page.querySelectorAll("link")].map((link) => link.getAttribute("href")).join();
  if (styles(shown) !== styles(next) || next.scripts.length) return frame.setAttribute("srcdoc", html);
  shown.documentElement.dir = next.documentElement.dir;
  shown.body.replaceWith(next.body);
}

function warn(text) {
  Object.assign(byId("trouble"), { textContent: text, hidden: false });
}

async function fetchForm(options) {
  const reply = await fetch(location.pathname, options);
  return new DOMParser().parseFromString(await reply.text(), "text/html").getElementById("study-form");
}

async function redraw(action) {
  const [body, asked] = [new FormData(form), changes];
  body.set("do", action ?? (byId("power-panel").open ? "power" : "refresh"));
  if (wantedPage) body.set("preview_page", wantedPage);
  let next;
  try {
    // Signing in again changes the form's token.
    const fresh = !byId("trouble").hidden && (await fetchForm());
    if (fresh) body.set("csrfmiddlewaretoken", fresh.elements.csrfmiddlewaretoken.value);
    next = await fetchForm({ method: "POST", body });
  } catch {
    return warn("The server cannot be reached. What you typed is still here, and the next change tries again.");
  }
  if (!next) return warn("The server did not take this form. If you were signed out, sign in again in another tab: what you typed is still here.");
  // Something was typed meanwhile, and the next answer will include it.
  if (asked !== changes && !action) return;
  const step = form.querySelector(".step.current");
  updateChildren(form, next, showScreen);
  showStep(step);
  wantedPage = undefined;
  if (!form.elements.pairs.ariaInvalid) form.elements.pairs.value = "";
}

// One request at a time, and none for a change that a later one has overtaken.
function changed(pause) {
  const turn = ++changes;
  clearTimeout(timer);
  timer = setTimeout(() => (queue = queue.then(() => turn === changes && redraw())), pause);
}

function press(button) {
  const [action, target] = [button.value, new URL(button.formAction).hash.slice(1)];
  const list = button.closest(".rows");
  changes++;
  saved &&= !list && !button.closest("#power-offers");
  byId("steps").inert = true;
  queue = queue.then(async () => {
    await redraw(action);
    byId("steps").inert = false;
    const place = byId(target) ?? list;
    if (place) goTo(place);
  });
}

form.addEventListener("input", ({ target }) => {
  saved &&= Boolean(target.closest("#side, #power-panel"));
  changed(target.matches("select, [type=checkbox], [type=radio], [type=file]") ? 0 : PAUSE_MS);
});
byId("power-panel").addEventListener("toggle", ({ target }) => target.open && changed(0));

form.addEventListener("click", (event) => {
  const control = event.target.closest("[name=do], [data-next], a[href^='#']");
  if (!control) return;
  event.preventDefault();
  if (control.name === "do") press(control);
  else goTo(control.hash ? byId(decodeURIComponent(control.hash.slice(1))) : control.closest(".step").nextElementSibling);
});

// The browser's Back and Forward go through the steps, and a reload stays on its step.
window.addEventListener("popstate", ({ state }) => state?.step && goTo(byId(state.step)));
if (history.state?.step) goTo(byId(history.state.step));
else history.replaceState({ step: form.elements.step.value }, "");

// Enter in a box would save and leave, halfway through the steps.
form.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && event.target.matches("input:not([type=file])")) event.preventDefault();
});
window.addEventListener("focus", () => byId("trouble").hidden || changed(0));
form.addEventListener("submit", (event) => {
  if (byId("trouble").hidden) return (saved = true);
  // Sending it now would lead to an error page or the sign-in page, and lose what was typed.
  event.preventDefault();
  event.stopPropagation();
  changes++;
  queue = queue.then(() => redraw()).then(() => byId("trouble").hidden && form.requestSubmit());
});
window.addEventListener("beforeunload", (event) => saved || event.preventDefault());
