// One action a key, and none while someone types.

const FIELDS = "textarea, select, input:not([type=radio], [type=checkbox])";
const COVERING = "dialog[open], :popover-open";
const ACTIVATED_BY_ENTER = "a, button, summary";
const NEVER_IN_A_NUMBER = /^([?/]|ArrowUp|ArrowDown|Page)/;
const MAY_REPEAT = /^(Arrow|Page)/;

/** A letter in lower case, or a digit by its place on the keyboard, since AZERTY needs Shift to type one. */
function nameOf(event, actions) {
  const digit = /^Digit(\d)$/.exec(event.code)?.[1];
  if (digit && !event.shiftKey && !(event.key in actions)) return digit;
  return event.key.length === 1 ? event.key.toLowerCase() : event.key;
}

/**
 * A key runs its entry in `actions`, or else clicks the first visible element with that data-key.
 * In a field only Ctrl+Enter acts, as Enter, and Escape leaves the field.
 */
export function listen(actions, signal = undefined) {
  const handle = (event) => {
    if (event.defaultPrevented || event.isComposing || document.querySelector(COVERING)) return;
    const { target } = event;
    const key = nameOf(event, actions);
    const command = event.ctrlKey || event.metaKey;
    if (key === "Enter" && event.repeat && !target.matches("textarea")) return event.preventDefault();
    if (!(command && key === "Enter")) {
      if (command || event.altKey) return;
      const typing = target.matches(FIELDS) && !(target.inputMode === "decimal" && NEVER_IN_A_NUMBER.test(key));
      if (typing) return key === "Escape" ? target.blur() : undefined;
      if (key === "Enter" && target.matches(ACTIVATED_BY_ENTER)) return;
      if (key.startsWith("Arrow") && target.matches("[type=radio]")) return;
    }
    const owner = [...document.querySelectorAll(`[data-key="${CSS.escape(key)}"]`)].find((each) =>
      each.checkVisibility(),
    );
    if (!actions[key] && !owner) return;
    event.preventDefault();
    if (event.repeat && !MAY_REPEAT.test(key)) return;
    if (actions[key]) actions[key](event);
    else owner.click();
  };
  document.addEventListener("keydown", handle, { signal });
}
