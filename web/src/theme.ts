// A script of its own, which runs before the first paint so that a dark page never flashes.
import { part } from "./dom";
import { readStored, store } from "./storage";

const KEY = "theme";
const VERSION = 1;
const { dataset } = document.documentElement;

/** The page follows the system until the button is pressed. */
function startThemeButton(): void {
  const system = matchMedia("(prefers-color-scheme: dark)");
  const isDark = () => (dataset.theme ? dataset.theme === "dark" : system.matches);
  const show = () => part("theme").setAttribute("aria-pressed", String(isDark()));
  part("theme").addEventListener("click", () => {
    dataset.theme = isDark() ? "light" : "dark";
    store(KEY, { version: VERSION, theme: dataset.theme });
    show();
  });
  system.addEventListener("change", show);
  show();
}

const { version, theme } = readStored(KEY);
if (version === VERSION && (theme === "dark" || theme === "light")) dataset.theme = theme;
addEventListener("DOMContentLoaded", startThemeButton);
