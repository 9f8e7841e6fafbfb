// Everything here makes text nodes. No string on this page is ever parsed as HTML.

/** A colour with a meaning, for an element's `data-tone`. */
export type Tone = "good" | "bad" | "warn" | "accent" | "plain";

export function byId<T extends HTMLElement>(id: string, type: new () => T): T {
  const found = document.getElementById(id);
  if (!(found instanceof type)) throw new Error(`the page has no ${type.name} #${id}`);
  return found;
}

export function part(id: string): HTMLElement {
  return byId(id, HTMLElement);
}

export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  className: string,
  ...children: (Node | string)[]
): HTMLElementTagNameMap[Tag] {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

export function button(className: string, label: string, onClick: () => void): HTMLButtonElement {
  const made = element("button", className, label);
  made.type = "button";
  made.addEventListener("click", onClick);
  return made;
}

/** Sets what stands between backticks in the code face, as the analyzer's messages intend. */
export function prose(text: string): (Node | string)[] {
  return text.split("`").map((piece, index) => (index % 2 ? element("code", "", piece) : piece));
}

/** Leaves equal text alone, so that a screen reader does not announce it again. */
export function say(target: HTMLElement, text: string): void {
  if (target.textContent !== text.replaceAll("`", "")) target.replaceChildren(...prose(text));
}

export function markCurrent(target: Element, current: boolean): void {
  if (current) target.setAttribute("aria-current", "true");
  else target.removeAttribute("aria-current");
}

/** Scrolls only `scroller`, whereas scrollIntoView would move the page too. */
export function scrollWithin(scroller: Element, target: Element): void {
  const frame = scroller.getBoundingClientRect();
  const { top, bottom, height } = target.getBoundingClientRect();
  if (top >= frame.top && bottom <= frame.bottom) return;
  scroller.scrollTop += top - frame.top - Math.max(0, (frame.height - height) / 2);
}

/** The radio buttons of one name. */
export function radios(name: string): { value: string } {
  const group = byId("page", HTMLElement).querySelectorAll<HTMLInputElement>(`[name="${name}"]`);
  return {
    get value() {
      return [...group].find((input) => input.checked)?.value ?? "";
    },
    set value(value) {
      for (const input of group) input.checked = input.value === value;
    },
  };
}

export function counted(count: number, noun: string): string {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}
