// Notes signs that a rater is not reading, or not a person. Only a study whose consent says so
// loads this. Each sign is one word for the page: no key, position or text is kept.
(() => {
  const AWAY_MS = 3000;
  const TAB_TO_BLUR_MS = 250;
  // About twice the pace of quick speech.
  const SPOKEN_LETTERS_PER_SECOND = 30;
  // A suggested word or a correction arrives all at once.
  const FEW_LETTERS = 30;
  // A screen reader or voice control may send only a click. `input` is missing on purpose: a
  // script's click on an option makes the browser send a trusted one.
  const ACTIONS = ["keydown", "keyup", "pointerdown", "pointermove", "click", "wheel", "beforeinput"];
  // By text box: when it first had the focus, and how many of its letters a person entered.
  const firstFocus = new WeakMap();
  const entered = new WeakMap();
  let edit = null;
  let leftAt = null;
  let tabbedAt = -Infinity;

  const note = (signal) => document.dispatchEvent(new CustomEvent("signal", { detail: signal }));
  // On the way down, before anything can stop the event. Those that a script made do not count.
  const on = (type, act) => window.addEventListener(type, (event) => event.isTrusted && act(event), { capture: true, passive: true });

  for (const type of ACTIONS) on(type, () => note("acted"));

  on("copy", () => {
    const selection = getSelection();
    const shown = document.querySelectorAll("#step dl.panel dd");
    if (!selection.isCollapsed && [...shown].some((part) => selection.containsNode(part, true))) note("copied");
  });

  // Tabbing past the last control moves the focus into the browser's own bar, which is not leaving.
  function leave({ timeStamp }) {
    if (timeStamp - tabbedAt > TAB_TO_BLUR_MS) leftAt ??= timeStamp;
  }

  function comeBack({ timeStamp }) {
    if (leftAt !== null && timeStamp - leftAt >= AWAY_MS) note("away");
    leftAt = null;
  }

  on("keydown", ({ key, altKey, ctrlKey, metaKey, timeStamp }) => {
    if (key === "Tab" && !(altKey || ctrlKey || metaKey)) tabbedAt = timeStamp;
  });
  on("blur", (event) => event.target === window && leave(event));
  on("focus", (event) => event.target === window && comeBack(event));
  on("visibilitychange", (event) => (document.hidden ? leave(event) : comeBack(event)));

  on("focusin", ({ target, timeStamp }) => firstFocus.has(target) || firstFocus.set(target, timeStamp));
  on("beforeinput", ({ target }) => (edit = target.matches("textarea") ? { box: target, length: target.value.length } : null));
  // Dictation inserts whole sentences as a program does, but only after the time to say them.
  on("input", ({ target, inputType, timeStamp }) => {
    if (edit?.box !== target) return;
    const added = Math.max(0, target.value.length - edit.length);
    const seconds = (timeStamp - (firstFocus.get(target) ?? timeStamp)) / 1000;
    const isTooSudden = inputType === "insertText" && added > FEW_LETTERS + SPOKEN_LETTERS_PER_SECOND * seconds;
    if (!isTooSudden) entered.set(target, (entered.get(target) ?? 0) + added);
    edit = null;
  });

  // A refused page comes back with its text, which was judged when it was first sent.
  const unexplainedLetters = (box) => box.value.length - box.defaultValue.length - (entered.get(box) ?? 0);
  window.addEventListener(
    "submit",
    ({ target }) => [...target.querySelectorAll("textarea")].some((box) => unexplainedLetters(box) > FEW_LETTERS) && note("untyped"),
    true,
  );
})();
