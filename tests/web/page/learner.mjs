/** What a learner does and sees. Each action waits for the verdict that follows it. */
export class Learner {
  constructor(page, origin) {
    this.page = page;
    this.origin = origin;
    this.editor = page.locator(".cm-content");
  }

  async open(fragment = "") {
    if (this.page.url() !== "about:blank") await this.page.goto("about:blank");
    await this.page.goto(`${this.origin}/${fragment}`);
    await this.scanned();
  }

  async openAnotherTab() {
    const learner = new Learner(await this.page.context().newPage(), this.origin);
    await learner.open();
    return learner;
  }

  async reload() {
    await this.page.reload();
    await this.scanned();
  }

  /** Resolves once the page has handled the event that `action` leads to. */
  async navigate(event, action, argument) {
    await this.page.evaluate((type) => {
      window.handled = new Promise((done) => addEventListener(type, () => done(), { once: true }));
    }, event);
    await this.page.evaluate(action, argument);
    await this.page.evaluate(() => window.handled);
    await this.scanned();
  }

  goBack() {
    return this.navigate("popstate", () => history.back());
  }

  goToSection(id) {
    const click = (href) => document.querySelector(`nav [href="${href}"]`).click();
    return this.navigate("hashchange", click, `#${id}`);
  }

  /** As when a link is pasted into the address bar of the open page. */
  followLink(fragment) {
    return this.navigate("hashchange", (hash) => (location.hash = hash), fragment);
  }

  scanned() {
    // An observer answers at once, whereas a locator polls.
    return this.page.evaluate(
      () =>
        new Promise((done) => {
          const playground = document.getElementById("playground");
          const check = () => playground.getAttribute("aria-busy") === "false" && done();
          new MutationObserver(check).observe(playground, { attributes: true });
          check();
        }),
    );
  }

  button(name) {
    return this.page.getByRole("button", { name, exact: true });
  }

  async press(name) {
    await this.button(name).click();
    await this.scanned();
  }

  async choose(name, value) {
    await this.page.locator(`[name="${name}"][value="${value}"]`).check();
    await this.scanned();
  }

  async startFrom(policy) {
    await this.page.getByLabel("Start from").selectOption(policy);
    await this.scanned();
  }

  async list(label, modules) {
    await this.page.getByLabel(label).fill(modules);
    await this.scanned();
  }

  async keys(...keys) {
    for (const key of keys) await this.editor.press(key);
    await this.scanned();
  }

  async startPaste(code) {
    await this.editor.press("Control+a");
    await this.editor.evaluate((editor, text) => {
      const clipboardData = new DataTransfer();
      clipboardData.setData("text/plain", text);
      // Firefox empties the data of a ClipboardEvent that a script makes.
      editor.dispatchEvent(
        Object.assign(new Event("paste", { cancelable: true }), { clipboardData }),
      );
    }, code);
  }

  async paste(code) {
    await this.startPaste(code);
    await this.scanned();
  }

  async text(selector) {
    const found = await this.texts(selector);
    if (found.length !== 1) throw new Error(`${found.length} elements match ${selector}`);
    return found[0];
  }

  texts(selector) {
    return this.page.locator(selector).allTextContents();
  }

  async code() {
    // The editor draws only the lines in sight, and learns which those are at the next frame.
    await this.page.evaluate(() => new Promise(requestAnimationFrame));
    return (await this.texts(".cm-line")).join("\n");
  }

  /** Each as "line module kind decision". */
  rows() {
    return this.page.locator("#rows tr").evaluateAll((rows) =>
      rows.map((row) =>
        [...row.cells]
          .slice(0, 4)
          .map((cell) => cell.textContent)
          .join(" "),
      ),
    );
  }

  /** The verdict, the safety without a sandbox, and the effects. */
  outcome() {
    return this.texts("#verdict-word, #safety-word, #effects");
  }

  settings() {
    return this.page.$$eval("#policy :is(select, input:checked, textarea)", (fields) =>
      Object.fromEntries(fields.map((field) => [field.name || field.id, field.value])),
    );
  }

  async work() {
    return { code: await this.code(), ...(await this.settings()) };
  }

  /** Those of these elements that are off the screen, clipped or covered, even in part. */
  outOfView(...selectors) {
    const isHidden = (selector) => {
      const target = document.querySelector(selector);
      const { left, right, top, bottom } = target.getBoundingClientRect();
      const showsAt = (y) => target.contains(document.elementFromPoint((left + right) / 2, y));
      return left < 0 || right > innerWidth || !showsAt(top + 2) || !showsAt(bottom - 2);
    };
    return this.page.evaluate(`${JSON.stringify(selectors)}.filter(${isHidden})`);
  }
}
