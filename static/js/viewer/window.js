// Gives one output, or one picture, the whole window.
import { element } from "../desk/elements.js";

// What stays in view beside an output.
const KEPT = "[role=search], .side > footer, dialog, .cite-offer, [data-notice-at], main > .unseen";

/** Hide all but an output's frame, the search box and the buttons. With null, show everything again. */
export function fillWindow(frame) {
  for (const name of ["whole", "around-whole", "beside-whole"]) {
    for (const each of document.querySelectorAll(`.${name}`)) each.classList.remove(name);
  }
  if (!frame) return;
  frame.classList.add("whole");
  const clear = (box) => {
    for (const child of box.children) {
      if (child === frame || child.matches(KEPT)) continue;
      const around = child.contains(frame);
      if (around) child.classList.add("around-whole");
      if (around || child.querySelector(KEPT)) clear(child);
      else child.classList.add("beside-whole");
    }
  };
  clear(document.body);
}

const titleOf = (picture) =>
  [picture.closest("[data-output]")?.querySelector("[data-title]").textContent ?? "The case"]
    .concat(picture.closest("[data-who]")?.ariaLabel ?? [])
    .join(" · ");

/** Show a picture as large as the window allows. The arrows lead to the page's other pictures, in the same place. */
export function enlarge(picture, root) {
  const all = [...root.querySelectorAll(".viewer .picture")];
  const button = (words, label) => element("button", { class: "button small", "aria-label": label }, words);
  const [previous, next] = [button("←", "Previous picture"), button("→", "Next picture")];
  const [zoom, close] = [button("Actual size", "Actual size"), button("Close", "Close")];
  const [title, image] = [element("b", {}), element("img", { alt: "The picture, enlarged" })];
  const buttons = [...(all.length > 1 ? [previous, next] : []), zoom, close];
  const stage = element("div", { tabindex: 0, role: "group", "aria-label": "Picture", autofocus: "" }, image);
  const header = element("div", { class: "row" }, title, ...buttons);
  const dialog = element("dialog", { class: "card enlarged", "aria-label": "Picture" }, header, stage);
  let at = all.indexOf(picture);
  const turn = (by) => {
    at = (at + by + all.length) % all.length;
    image.src = all[at].src;
    title.textContent = titleOf(all[at]);
  };
  previous.addEventListener("click", () => turn(-1));
  next.addEventListener("click", () => turn(1));
  zoom.addEventListener("click", () => Object.assign(zoom, { ariaPressed: stage.classList.toggle("actual") }));
  close.addEventListener("click", () => dialog.close());
  dialog.addEventListener("close", () => dialog.remove());
  dialog.addEventListener("keydown", (event) => {
    const by = { ArrowRight: 1, ArrowLeft: -1 }[event.key];
    if (by && !stage.matches(".actual")) turn(by);
    else if (event.key === " " && event.target === stage) dialog.close();
    else return;
    event.preventDefault();
  });
  turn(0);
  root.append(dialog);
  dialog.showModal();
}
