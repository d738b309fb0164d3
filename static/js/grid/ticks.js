// Ticking cases, to change many at once.

export function offerTicks(root) {
  const form = root.querySelector("#act");
  if (!form) return;
  const boxes = [...root.querySelectorAll('[name="cases"]')];
  const all = root.querySelector("[data-tick-all]");
  const every = root.querySelector("[data-tick-every]");
  const found = () => Number(root.querySelector("[data-found]")?.dataset.found);
  const count = (number) => `${number.toLocaleString("en")} ${number === 1 ? "case" : "cases"}`;
  let last = null;

  const show = () => {
    const ticked = boxes.filter((box) => box.checked).length;
    if (ticked < boxes.length) form.elements.every.value = "";
    const meant = Number(form.elements.every.value) || ticked;
    root.querySelector("[data-ticked]").hidden = !ticked;
    for (const place of root.querySelectorAll("[data-ticked-count]")) place.textContent = `${count(meant)} ticked`;
    if (all) Object.assign(all, { checked: ticked === boxes.length, indeterminate: ticked && ticked < boxes.length });
    every.hidden = ticked < boxes.length || !(found() > meant);
    every.textContent = `Tick all ${count(found())}`;
  };

  for (const [place, box] of boxes.entries()) {
    box.addEventListener("click", ({ shiftKey }) => {
      if (shiftKey && last !== null) {
        for (const each of boxes.slice(Math.min(last, place), Math.max(last, place))) each.checked = box.checked;
      }
      last = place;
      show();
    });
  }
  all?.addEventListener("change", () => {
    for (const box of boxes) box.checked = all.checked;
    show();
  });
  every.addEventListener("click", () => {
    form.elements.every.value = found();
    show();
  });
  // Left alone, Enter in a field or on a tick presses the form's first button, whatever that does.
  root.addEventListener("keydown", (event) => {
    const { key, target, isComposing } = event;
    if (key !== "Enter" || isComposing || target.form !== form || target.matches("button")) return;
    event.preventDefault();
    if (target === form.elements.reason) form.querySelector('[value="exclude"]').click();
  });
  root.addEventListener("htmx:afterSwap", show);
  addEventListener("pageshow", show);
  show();
}
