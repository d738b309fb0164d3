// One action a key, and none while someone types.

const FIELDS = "textarea, select, input:not([type=radio], [type=checkbox])";
const COVERING = "dialog[open], :popover-open";
const ACTIVATED_BY_ENTER = "a, button, summary";
const NEVER_IN_A_NUMBER = /^([?/]|ArrowUp|ArrowDown|Page)/;
const MAY_REPEAT = /^(Arrow|Page)/;

const NOT_LATIN = /^(?!\p{Script=Latin})[\p{L}\p{M}]$/u;
const SIGNS = { BracketLeft: "[", BracketRight: "]", Period: ".", Slash: "/" };

/** Whether a key belongs to an input method. Safari says so of the closing Enter only by its code. */
export const isComposing = (event) => event.isComposing || event.keyCode === 229;

/** Whether AltGr, or a Mac's Option, was needed to type a bracket, as on AZERTY and German keyboards. */
const isThirdLevel = (event) =>
  /^[[\]]$/.test(event.key) && !event.metaKey && (event.altKey || event.getModifierState("AltGraph"));

/**
 * What a key typed, in lower case. Two kinds go by their place on the keyboard: a digit, for which AZERTY needs
 * Shift, and a letter of another script.
 */
function nameOf(event) {
  const { key, code } = event;
  const digit = /^Digit(\d)$/.exec(code)?.[1];
  if (digit && !event.shiftKey && !event.altKey && !event.getModifierState("AltGraph")) return digit;
  if (NOT_LATIN.test(key)) return /^Key(\w)$/.exec(code)?.[1].toLowerCase() ?? SIGNS[code] ?? key;
  return key.length === 1 ? key.toLowerCase() : key;
}

/**
 * A key runs its entry in `actions`, such as "e" or "Shift+ArrowUp", or else
 * clicks the first visible element with that data-key.
 * In a field only Ctrl+Enter acts, as Enter, and Escape leaves the field.
 */
export function listen(actions, signal = undefined) {
  const handle = (event) => {
    if (event.defaultPrevented || isComposing(event) || document.querySelector(COVERING)) return;
    const { target } = event;
    const key = nameOf(event);
    const command = event.ctrlKey || event.metaKey;
    if (key === "Enter" && event.repeat && !target.matches("textarea")) return event.preventDefault();
    if (!(command && key === "Enter")) {
      if ((command || event.altKey) && !isThirdLevel(event)) return;
      const typing = target.matches(FIELDS) && !(target.inputMode === "decimal" && NEVER_IN_A_NUMBER.test(key));
      if (typing) return key === "Escape" ? target.blur() : undefined;
      if (key === "Enter" && target.matches(ACTIVATED_BY_ENTER)) return;
      if (key === " " && target.matches("button, summary, input")) return;
      if (key.startsWith("Arrow") && target.matches("[type=radio]")) return;
    }
    const owner = [...document.querySelectorAll(`[data-key="${CSS.escape(key)}"]`)].find((each) =>
      each.checkVisibility(),
    );
    const action = (event.shiftKey && actions[`Shift+${key}`]) || actions[key];
    if (!action && !owner) return;
    event.preventDefault();
    if (event.repeat && !MAY_REPEAT.test(key)) return;
    if (action) action(event);
    else owner.click();
  };
  document.addEventListener("keydown", handle, { signal });
}
