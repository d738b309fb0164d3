// The keys of review/guess.html: a digit names the tool of the output in focus, and moves to the next.
import { listen } from "../desk/keys.js";
import { putInOrder } from "../viewer/output.js";

export function startGuessing(main, signal) {
  putInOrder(main);
  const groups = [...main.querySelectorAll("fieldset")];
  const enter = (group) => (group.querySelector(":checked") ?? group.querySelector("input")).focus();
  const choose = (digit) => {
    const group = document.activeElement.closest(".card")?.querySelector("fieldset") ?? groups[0];
    const input = group.querySelector(`[data-hotkey="${digit}"]`);
    if (!input) return;
    input.checked = true;
    enter(groups[groups.indexOf(group) + 1] ?? group);
  };
  listen(Object.fromEntries([..."0123456789"].map((digit) => [digit, () => choose(digit)])), signal);
  groups[0]?.querySelector("input").focus({ preventScroll: true });
}
