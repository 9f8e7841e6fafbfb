import { part } from "./dom";

/** The page follows the system until the button is pressed. */
export function startThemeButton(): void {
  const system = matchMedia("(prefers-color-scheme: dark)");
  const { dataset } = document.documentElement;
  const isDark = () => (dataset.theme ? dataset.theme === "dark" : system.matches);
  const show = () => part("theme").setAttribute("aria-pressed", String(isDark()));
  part("theme").addEventListener("click", () => {
    dataset.theme = isDark() ? "light" : "dark";
    show();
  });
  system.addEventListener("change", show);
  show();
}
