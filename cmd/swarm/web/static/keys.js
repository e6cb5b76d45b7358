// Keyboard shortcuts and the choice of theme.

function switchTheme() {
  const root = document.documentElement;
  const dark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  root.dataset.theme = dark ? "light" : "dark";
  localStorage.setItem("theme", root.dataset.theme);
}

/** @param {HTMLElement} button switches it */
export function restoreTheme(button) {
  const theme = localStorage.getItem("theme");
  if (theme) document.documentElement.dataset.theme = theme;
  button.addEventListener("click", switchTheme);
}

/**
 * Moves the focus among the elements that match.
 * @param {string} selector
 * @param {1 | -1} by
 */
function step(selector, by) {
  const stops = [...document.querySelectorAll(selector)].filter((stop) => stop instanceof HTMLElement);
  const at = stops.findIndex((stop) => stop === document.activeElement);
  const next = stops.at(at < 0 ? Math.min(by, 0) : (at + by) % stops.length);
  next?.focus();
  return next;
}

const home = () => document.querySelector(".brand")?.getAttribute("href") ?? "/";

const ROWS = "tbody th a, #conversation summary";

/** @type {Record<string, (() => unknown) | undefined>} */
const SHORTCUTS = {
  j: () => step(ROWS, 1),
  k: () => step(ROWS, -1),
  f: () => step("button.figure", 1)?.click(),
  t: switchTheme,
  "/": () => step("input[type=search]", 1) ?? location.assign(home()),
  u: () => location.assign(document.getElementById("main")?.dataset.up ?? home()),
};

export function listenToKeys() {
  document.addEventListener("keydown", (event) => {
    const shortcut = SHORTCUTS[event.key];
    const typing = event.target instanceof HTMLInputElement || event.target instanceof HTMLTextAreaElement;
    if (!shortcut || typing || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    shortcut();
  });
}
