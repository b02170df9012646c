// Marks spans in a trial's text: select by mouse, touch or keyboard, then choose a category.
// Positions here count UTF-16 units, as JavaScript does. The form holds code points.
const LOOKS = 5;
const markers = new WeakMap();

function element(tag, properties = {}, data = {}) {
  const made = Object.assign(document.createElement(tag), properties);
  Object.assign(made.dataset, data);
  return made;
}

function segments(text, granularity) {
  return [...new Intl.Segmenter(undefined, { granularity }).segment(text)].map(
    ({ index, segment }) => ({ start: index, end: index + segment.length, blank: !segment.trim() }),
  );
}

const overlap = (one, other) => one.start < other.end && other.start < one.end;
const covering = (one, other) => ({
  start: Math.min(one.start, other.start),
  end: Math.max(one.end, other.end),
});

class Marker {
  // What is selected, the word where that began, and the word that the arrow keys move from.
  selected = null;
  anchor = null;
  cursor = null;

  constructor(controls) {
    const { field, text, most, initial } = controls.dataset;
    this.controls = controls;
    this.text = JSON.parse(text);
    this.most = Number(most);
    this.letters = segments(this.text, "grapheme");
    this.words = segments(this.text, "word").filter((word) => !word.blank);
    this.units = this.words;
    this.input = controls.querySelector("[type=hidden]");
    this.status = controls.querySelector(".selection");
    this.list = controls.querySelector(".marks");
    this.buttons = [...controls.querySelectorAll("[data-category]")];
    if (initial && !this.input.value) this.input.value = initial;
    this.marks = this.storedMarks();

    // As an application, it gets the arrow keys from a screen reader too.
    this.area = element("div", { className: "markable", tabIndex: 0 });
    this.area.setAttribute("role", "application");
    this.area.setAttribute("aria-labelledby", `${field}-text`);
    this.area.setAttribute("aria-describedby", `${field}-words ${field}-help`);
    this.area.id = `${field}-words`;
    const typed = controls.querySelector(".typed");
    if (initial || ![...typed.querySelectorAll("textarea")].some((box) => box.value)) typed.remove();
    // On a page of several trials, a field's name begins with its trial's prefix.
    const trial = controls.closest(".trial");
    const name = field.slice(trial?.dataset.prefix.length);
    const shown = (trial ?? document).querySelector(`.marked-${CSS.escape(name)} dd`);
    if (!shown || !this.text) return;
    (shown.querySelector("code") ?? shown).replaceChildren(this.area);
    controls.querySelector(".tools").hidden = false;
    this.listen();
    this.show();
    this.store();
  }

  storedMarks() {
    const points = [...this.text];
    const unit = (offset) => points.slice(0, offset).join("").length;
    try {
      return JSON.parse(this.input.value)
        .map(([start, end, category]) => ({ start: unit(start), end: unit(end), category }))
        .filter(({ start, end, category }) => start < end && this.buttons[category]);
    } catch {
      return []; // Nothing is marked yet.
    }
  }

  listen() {
    this.buttons.forEach((button, category) => {
      button.dataset.look = category % LOOKS;
      button.addEventListener("click", () => this.mark(category));
    });
    this.controls.querySelector(".clear").addEventListener("click", () => this.select(null));
    this.controls.querySelector(".letters").addEventListener("change", ({ target }) => {
      this.units = target.checked ? this.letters : this.words;
      this.select(null);
    });
    this.area.addEventListener("keydown", (event) => this.press(event));
    // Elsewhere in the form, Enter sends the page.
    this.controls.addEventListener("keydown", (event) => {
      if (event.key === "Enter" && event.target.matches("button")) event.stopPropagation();
    });
  }

  // The browser's own selection within the text, widened to whole letters and without outer spaces.
  dragged() {
    const selection = getSelection();
    if (selection.isCollapsed || !selection.containsNode(this.area, true)) return null;
    const offset = (node, place) => {
      const before = new Range();
      before.selectNodeContents(this.area);
      const side = before.comparePoint(node, place);
      if (side) return side < 0 ? 0 : this.text.length;
      before.setEnd(node, place);
      return before.toString().length;
    };
    const { startContainer, startOffset, endContainer, endOffset } = selection.getRangeAt(0);
    const range = { start: offset(startContainer, startOffset), end: offset(endContainer, endOffset) };
    const touched = this.letters.filter((letter) => overlap(letter, range));
    const solid = touched.filter((letter) => !letter.blank);
    const kept = solid.length ? solid : touched;
    return kept.length ? covering(kept[0], kept.at(-1)) : null;
  }

  // A long press selects without any mouse event. Drawing now would take its handles away.
  followSelection() {
    const dragged = this.dragged();
    if (!dragged) return;
    this.selected = this.anchor = this.cursor = dragged;
    this.tell();
  }

  // A tap selects a word, a tap on another extends to it, and a tap on the selection ends it.
  release(target) {
    const dragged = this.dragged();
    if (dragged) {
      getSelection().removeAllRanges();
      this.select(dragged);
      this.area.focus({ preventScroll: true });
    } else if (this.area.contains(target) && target.dataset.at) {
      const at = Number(target.dataset.at);
      const unit = this.units.find((each) => overlap(each, { start: at, end: at + 1 }));
      if (unit) this.select(this.selected && overlap(unit, this.selected) ? null : unit, true);
    }
  }

  press(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const rtl = getComputedStyle(this.area).direction === "rtl";
    const [back, forward] = rtl ? ["ArrowRight", "ArrowLeft"] : ["ArrowLeft", "ArrowRight"];
    const { cursor, units } = this;
    const moves = {
      [forward]: units.find((unit) => !cursor || unit.start >= cursor.end) ?? units.at(-1),
      [back]: units.findLast((unit) => !cursor || unit.end <= cursor.start) ?? units[0],
      Home: units[0],
      End: units.at(-1),
    };
    const digit = /^\d$/.exec(event.key)?.[0] ?? /^Digit(\d)$/.exec(event.code)?.[1];
    if (moves[event.key]) this.select(moves[event.key], event.shiftKey);
    else if (event.key === "Escape") this.select(null);
    else if (["Delete", "Backspace"].includes(event.key) && this.selected) {
      this.remove((mark) => overlap(mark, this.selected));
    } else if (digit) {
      if (this.buttons[digit - 1]) this.mark(digit - 1);
    } else return;
    event.preventDefault();
    event.stopPropagation();
  }

  select(unit, extend = false) {
    if (unit && !(extend && this.selected)) this.anchor = unit;
    this.cursor = unit ?? this.cursor;
    this.selected = unit && covering(this.anchor, unit);
    this.show();
  }

  // Marking the same words again changes their category.
  mark(category) {
    if (!this.selected) return this.warn("first");
    const { start, end } = this.selected;
    const others = this.marks.filter((mark) => mark.start !== start || mark.end !== end);
    if (others.length >= this.most) return this.warn("many");
    this.marks = [...others, { start, end, category }].sort((a, b) => a.start - b.start);
    this.store();
    this.select(null);
  }

  remove(isUnwanted) {
    this.marks = this.marks.filter((mark) => !isUnwanted(mark));
    this.store();
    this.select(null);
    this.area.focus({ preventScroll: true });
  }

  quote({ start, end }) {
    return this.text.slice(start, end);
  }

  store() {
    const points = (offset) => [...this.text.slice(0, offset)].length;
    this.input.value = JSON.stringify(
      this.marks.map((mark) => [points(mark.start), points(mark.end), mark.category, this.quote(mark)]),
    );
    this.list.replaceChildren(...this.marks.map((mark) => this.listed(mark)));
  }

  listed(mark) {
    const name = this.buttons[mark.category].firstChild.textContent;
    const { remove } = this.list.dataset;
    const button = element("button", { type: "button", className: "quiet", textContent: remove });
    button.setAttribute("aria-label", `${remove}: ${name}, ${this.quote(mark)}`);
    button.addEventListener("click", () => this.remove((each) => each === mark));
    const quote = element("q");
    quote.append(element("bdi", { textContent: this.quote(mark), translate: false }));
    const item = element("li");
    item.append(element("span", { textContent: name }, { look: mark.category % LOOKS }), quote, button);
    return item;
  }

  // The text is cut wherever a word, a mark or the selection begins or ends.
  show() {
    const stretches = [...this.units, ...this.marks, ...(this.selected ? [this.selected] : [])];
    const ends = stretches.flatMap(({ start, end }) => [start, end]);
    const cuts = [...new Set([0, this.text.length, ...ends])].sort((a, b) => a - b);
    const shortestFirst = [...this.marks].sort((a, b) => a.end - a.start - (b.end - b.start));
    const pieces = new DocumentFragment();
    cuts.slice(1).forEach((end, place) => {
      const piece = { start: cuts[place], end };
      const span = element("span", { textContent: this.quote(piece) }, { at: piece.start });
      const mark = shortestFirst.find((each) => overlap(each, piece));
      if (mark) span.dataset.look = mark.category % LOOKS;
      if (this.selected && overlap(this.selected, piece)) span.className = "selected";
      pieces.append(span);
    });
    this.area.replaceChildren(pieces);
    this.tell();
  }

  tell() {
    const quoted = this.selected && element("bdi", { textContent: this.quote(this.selected) });
    this.status.replaceChildren(quoted ?? this.status.dataset.none);
    this.status.classList.remove("error");
  }

  warn(reason) {
    this.status.textContent = this.status.dataset[reason];
    this.status.classList.add("error");
    this.status.scrollIntoView({ block: "nearest" });
  }
}

// sitting.js replaces the page's main element, so markers are made as their controls appear.
function markersOnThePage() {
  return [...document.querySelectorAll(".spans")].map((controls) => {
    if (!markers.has(controls)) markers.set(controls, new Marker(controls));
    return markers.get(controls);
  });
}

// A browser that cannot find words keeps the boxes for typing them.
if (Intl.Segmenter) {
  markersOnThePage();
  new MutationObserver(markersOnThePage).observe(document.body, { childList: true });
  document.addEventListener("selectionchange", () => markersOnThePage().forEach((each) => each.followSelection()));
  document.addEventListener("mouseup", ({ target }) => markersOnThePage().forEach((each) => each.release(target)));
  // Words that are selected but have no category would be lost. This runs before sitting.js sends.
  window.addEventListener(
    "submit",
    (event) => {
      const unfinished = markersOnThePage().find((each) => each.selected);
      if (!unfinished || event.target.id !== "step") return;
      event.preventDefault();
      event.stopPropagation();
      unfinished.warn("unfinished");
    },
    { capture: true },
  );
}
