import assert from "node:assert/strict";
import { pageTest } from "./harness.mjs";
import { RECORDINGS } from "./product.mjs";

const HOPS = ["model", "framework", "adapter", "client", "daemon", "scan", "sandbox"];

function values(field) {
  return field instanceof Object ? Object.values(field).flatMap(values) : [String(field)];
}

pageTest("each scenario shows its recording", async (learner, page) => {
  const marks = {};
  for (const framework of ["adk", "crewai"]) {
    await learner.choose("framework", framework);
    const scenarios = Object.entries(RECORDINGS.scenarios[framework]);
    assert.equal(scenarios.length, 8);
    for (const [name, { title, request, answer, hops_passed, stopped_at, ran }] of scenarios) {
      await page.getByRole("button", { name: title, exact: true }).dispatchEvent("click");
      const shown = await learner.texts(".hop > :last-child");
      const hopsWith = (mark) => HOPS.filter((_, index) => shown[index] === mark);
      const certain = (hop) => hop !== null && !(hop === "sandbox" && ran === "unknown");
      assert.deepEqual(hopsWith("passed"), hops_passed.filter(certain));
      assert.deepEqual(hopsWith("stopped here"), [stopped_at].filter(certain));
      marks[`${framework} ${name}`] = shown;

      assert.deepEqual(await learner.texts("#request dd"), values(request));
      assert.deepEqual(await learner.texts("#answer dd"), values(answer));
    }
    assert.equal(marks[`${framework} lost_answer`][6], "may have run");
    assert.deepEqual(marks[`${framework} policy_refusal`].slice(4), [
      "passed",
      "stopped here",
      "not reached",
    ]);
  }
});

pageTest("the solid line ends where the request stopped, on a phone too", async (learner, page) => {
  for (const [width, side] of [
    [1280, "borderTopStyle"],
    [375, "borderLeftStyle"],
  ]) {
    await page.setViewportSize({ width, height: 720 });
    for (const [framework, scenarios] of Object.entries(RECORDINGS.scenarios)) {
      await learner.choose("framework", framework);
      for (const { title, stopped_at } of Object.values(scenarios)) {
        // Each hop draws the line that leads to it.
        const lines = await page.evaluate(
          ([name, property]) => {
            [...document.querySelectorAll("#scenarios button")]
              .find((chip) => chip.textContent === name)
              .click();
            return [...document.querySelectorAll(".hop + .hop")].map(
              (hop) => getComputedStyle(hop, "::before")[property],
            );
          },
          [title, side],
        );
        const stop = HOPS.indexOf(stopped_at ?? "sandbox");
        const expected = HOPS.slice(1).map((_, index) => (index < stop ? "solid" : "dotted"));
        assert.deepEqual(lines, expected, `${framework}: ${title}`);
      }
    }
  }
});

pageTest(
  "the picker compares a floor with a tier, and says that it is a simulation",
  async (learner) => {
    assert.match(await learner.text("#floor-title"), /Simulation/);
    const running = [];
    for (const floor of ["vm", "kernel", "container"]) {
      await learner.choose("floor", floor);
      for (const tier of ["kernel", "container", "none"]) {
        await learner.choose("tier", tier);
        if ((await learner.text("#floor-word")) !== "Refused") running.push(`${floor} on ${tier}`);
      }
    }
    assert.deepEqual(running, [
      "kernel on kernel",
      "container on kernel",
      "container on container",
    ]);
  },
);
