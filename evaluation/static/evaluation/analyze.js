// Answer in place: a reloaded form would forget its file, which is not stored anywhere.
const form = document.getElementById("analyze-form");
const analysis = document.getElementById("analysis");
const working = document.getElementById("working");
const CHANGES_THE_LISTS = ["worker", "item", "condition", "first", "second", "outcome", "pairwise", "wide", "column_map", "scores"];
// What the result on the page was made from, so that its downloads are of that result.
let analysed = null;
let queue = Promise.resolve();

// One request at a time, so that each sees the lists as the one before left them.
function inTurn(message, work) {
  queue = queue.then(async () => {
    working.textContent = message;
    try {
      await work();
    } catch {
      const text = "That did not work. Check that you are still signed in and that the file has not changed, choose it again, and retry.";
      analysis.querySelector("[data-failure]")?.remove();
      analysis.insertAdjacentHTML("afterbegin", `<div class="note error narrow" role="alert" data-failure>${text}</div>`);
    } finally {
      working.textContent = "";
      analysis.ariaBusy = false;
    }
  });
}

async function post(fields, extra = {}) {
  const body = new FormData();
  for (const [name, value] of [...fields, ...Object.entries(extra)]) body.append(name, value);
  const response = await fetch(location.href, { method: "POST", body, redirect: "error" });
  if (!response.ok) throw new Error(response.statusText);
  return response;
}

const parsed = async (response) => new DOMParser().parseFromString(await response.text(), "text/html");
const take = (part, page) => part.replaceChildren(...page.getElementById(part.id).childNodes);

// Files are copied, because one that is saved again could no longer be sent.
async function snapshot() {
  const copy = async ([name, value]) => [name, value.name ? new File([await value.arrayBuffer()], value.name) : value];
  return Promise.all([...new FormData(form)].map(copy));
}

async function preview(isNew) {
  if (isNew) {
    const files = new DataTransfer();
    for (const file of form.elements.file.files) files.items.add(file);
    form.reset();
    form.elements.file.files = files.files;
    document.getElementById("preview").replaceChildren();
    form.elements.more_outcomes.replaceChildren();
    analysis.replaceChildren();
  }
  if (!form.elements.file.files.length) return;
  const sent = new FormData(form);
  const page = await parsed(await post(sent, { preview: isNew ? "new" : "again" }));
  if (isNew) take(analysis, page);
  // A refusal has no lists, and must not take away the ones that would mend it.
  if (!page.querySelector("#preview table")) return;
  const focused = document.activeElement.id;
  const chosen = [...form.querySelectorAll("#preview select")].map((list) => [list.name, list.value]);
  for (const part of form.querySelectorAll("[data-refreshed]")) take(part, page);
  // What was chosen while the server worked stays chosen, if it is still on offer.
  for (const [name, value] of chosen) {
    const list = form.elements[name];
    if ([...(list?.options ?? [])].some((option) => option.value === value)) list.value = value;
  }
  document.getElementById(focused)?.focus();
}

async function analyse() {
  analysis.ariaBusy = true;
  const fields = await snapshot();
  take(analysis, await parsed(await post(fields)));
  analysed = fields;
  const field = form.elements[analysis.querySelector("[data-field]")?.dataset.field];
  field?.closest("details")?.setAttribute("open", "");
  field?.focus({ preventScroll: true });
  analysis.scrollIntoView({ behavior: "smooth", block: field ? "nearest" : "start" });
}

async function download(name) {
  analysis.ariaBusy = true;
  const response = await post(analysed, { download: name });
  const [, filename] = response.headers.get("Content-Disposition").match(/filename="(.*)"/);
  const href = URL.createObjectURL(await response.blob());
  Object.assign(document.createElement("a"), { href, download: filename }).click();
}

form.addEventListener("change", ({ target }) => {
  document.getElementById("outdated")?.removeAttribute("hidden");
  if (target.type !== "file" && CHANGES_THE_LISTS.includes(target.name)) inTurn("Reading the file…", () => preview(false));
});
// The admin stops a file input's change on its way down, so these listen for `input`.
form.elements.file.addEventListener("input", () => inTurn("Reading the file…", () => preview(true)));
form.elements.column_map.addEventListener("input", () => inTurn("Reading the file…", () => preview(false)));

// Clicks and not `submit`, which the admin drops when it follows another closely.
document.addEventListener("click", (event) => {
  const button = event.target.closest("button");
  if (button?.form !== form) return;
  event.preventDefault();
  if (button.name === "download") inTurn("Making the file…", () => download(button.value));
  else inTurn("Fitting the models…", analyse);
});
