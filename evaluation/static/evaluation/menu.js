// A menu closes on Escape, on a choice, and on a click anywhere else.
const openMenu = () => document.querySelector("details.menu[open]");

document.addEventListener("click", ({ target }) => {
  if (!target.closest("details.menu > summary")) openMenu()?.removeAttribute("open");
});

document.addEventListener("keydown", ({ key }) => {
  const menu = openMenu();
  if (key !== "Escape" || !menu) return;
  menu.open = false;
  menu.querySelector("summary").focus();
});
