// Holds a trial back until its images and recordings are here, fetches those of the next page,
// counts plays, and asks for a full listen where one is required.
(() => {
  const SLOW_LOAD_MS = 500;
  const LONGEST_RETRY_MS = 5000;
  // Players report what was played a little short of the whole.
  const UNHEARD_SECONDS = 0.3;
  let form;
  // The page, its counts by field, and the addresses heard in full. A reload keeps them.
  let listening = { page: "", plays: {}, heard: [] };

  const addressOf = (element) => element.getAttribute("src");
  const counterOf = (player) => player.nextElementSibling;
  const noteOf = (player) => player.parentElement.querySelector(".listen");

  function showStatus(page, id) {
    for (const status of page.querySelectorAll("#media-status p")) status.hidden = status.id !== id;
  }

  async function download(address) {
    const reply = await fetch(address);
    if (!reply.ok) throw new Error(reply.statusText);
    await reply.blob();
  }

  // A phone's player loads nothing before a tap, so a recording is put in the browser's cache.
  async function load(element, isRetry) {
    if (element.matches("audio")) await download(element.src);
    if (isRetry) element.setAttribute("src", addressOf(element));
    if (element.matches("img")) await element.decode();
  }

  async function loadAll(page) {
    const elements = [...page.querySelectorAll("dd img, dd audio")];
    const slow = setTimeout(showStatus, SLOW_LOAD_MS, page, "media-loading");
    for (let tries = 0; page.isConnected; tries++) {
      try {
        await Promise.all(elements.map((element) => load(element, tries > 0)));
        break;
      } catch {
        clearTimeout(slow);
        showStatus(page, "media-failed");
        await new Promise((retry) => setTimeout(retry, Math.min(250 * 2 ** tries, LONGEST_RETRY_MS)));
      }
    }
    clearTimeout(slow);
    // A browser may have a recording and still be unable to play it.
    showStatus(page, elements.some((element) => element.error) ? "media-failed" : "");
  }

  function showListening() {
    for (const player of form.querySelectorAll("audio")) {
      const [counter, note] = [counterOf(player), noteOf(player)];
      counter.value = listening.plays[counter.name] ?? 0;
      if (note && !note.matches(".heard") && listening.heard.includes(addressOf(player))) {
        note.classList.add("heard");
        note.textContent = note.dataset.heard;
      }
    }
    try {
      sessionStorage.setItem("listening", JSON.stringify(listening));
    } catch {
      // Storage is blocked, so a reload starts the count again.
    }
  }

  // What was heard on the page before stays heard, as when an item is asked again with advice.
  function beginListening() {
    const page = `${location.pathname} ${form.elements.step.value} ${form.elements.shown.value}`;
    const shown = [...form.querySelectorAll("audio")].map(addressOf);
    const sameSitting = listening.page.startsWith(`${location.pathname} `);
    const heard = listening.heard.filter((address) => sameSitting && shown.includes(address));
    if (page !== listening.page) listening = { page, plays: {}, heard };
    showListening();
  }

  async function begin() {
    const page = document.getElementById("step");
    if (!page || page === form) return;
    form = page;
    beginListening();
    if (page.querySelector("#media-status")) {
      page.classList.add("loading");
      document.dispatchEvent(new Event("pause-clock"));
      await loadAll(page);
      if (!page.isConnected) return;
      page.classList.remove("loading");
      document.dispatchEvent(new Event("resume-clock"));
    }
    // A failure here is left to the next page, which tries again.
    page.dataset.ahead?.split(" ").forEach((address) => download(address).catch(() => {}));
  }

  // A player's events do not bubble, so they are caught on their way down.
  function onPlayer(type, act) {
    document.addEventListener(type, ({ target }) => target.matches?.("audio") && act(target), true);
  }

  // Going on after a pause is the same play.
  onPlayer("play", (player) => {
    for (const other of form.querySelectorAll("audio")) if (other !== player) other.pause();
    const field = counterOf(player).name;
    const resumes = player.dataset.started && player.currentTime > UNHEARD_SECONDS;
    player.dataset.started = "yes";
    if (!resumes) listening.plays[field] = (listening.plays[field] ?? 0) + 1;
    showListening();
  });

  function noteIfHeard(player) {
    const { played, duration } = player;
    let seconds = 0;
    for (let n = 0; n < played.length; n++) seconds += played.end(n) - played.start(n);
    const isWhole = duration - seconds <= Math.min(UNHEARD_SECONDS, duration / 4);
    if (!isWhole || listening.heard.includes(addressOf(player))) return;
    listening.heard.push(addressOf(player));
    showListening();
  }
  onPlayer("timeupdate", noteIfHeard);
  onPlayer("ended", noteIfHeard);
  onPlayer("ratechange", (player) => player.playbackRate === 1 || (player.playbackRate = 1));
  onPlayer("error", () => form.matches(".loading") || showStatus(form, "media-failed"));

  // On its way down too, so that it comes before the script that sends the page.
  document.addEventListener(
    "submit",
    (event) => {
      if (event.target !== form) return;
      const unheard = form.querySelectorAll(".listen:not(.heard)");
      if (!unheard.length && !form.matches(".loading")) return;
      event.preventDefault();
      event.stopPropagation();
      unheard.forEach((note) => note.classList.add("wanted"));
      unheard[0]?.parentElement.querySelector("audio").focus();
    },
    true,
  );

  try {
    listening = JSON.parse(sessionStorage.getItem("listening")) ?? listening;
  } catch {
    // Storage is blocked.
  }
  new MutationObserver(begin).observe(document.body, { childList: true });
  begin();
})();
