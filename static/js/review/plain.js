// Outputs that are drawn as Markdown, a conversation or fields. Passages are cited in their plain text, which takes
// the place of all of them together, so that no output ever looks different from the others.
import { literally } from "../desk/text.js";

export class PlainText {
  constructor(main, reader) {
    Object.assign(this, { main, reader, button: main.querySelector("[data-do=plain]") });
    // Search and quotations scroll to a place, which has to be in view.
    main.addEventListener("beforematch", () => this.show());
  }

  show(plain = true) {
    if (!this.button) return;
    for (const text of this.main.querySelectorAll("[data-plain]")) text.hidden = !plain;
    for (const text of this.main.querySelectorAll("[data-rendered]")) text.hidden = plain;
    this.button.ariaPressed = plain;
  }

  toggle() {
    this.show(this.button.ariaPressed !== "true");
  }

  /** Move a selection in a drawn output to the same words in its plain text. */
  carrySelection() {
    const selection = getSelection();
    const drawn = selection.anchorNode?.parentElement?.closest("[data-rendered]");
    if (!drawn || selection.isCollapsed) return;
    const text = this.reader.texts.get(drawn.dataset.rendered);
    const words = selection.getRangeAt(0).toString().match(/\S+/g) ?? [];
    const found = [...text.string.matchAll(new RegExp(words.map(literally).join("[\\s*_`#>|~-]+"), "g"))];
    this.show();
    selection.removeAllRanges();
    // Words that stand there twice, or not as they were drawn, are left for the reviewer to select again.
    if (found.length === 1) selection.addRange(text.rangeOfUnits(found[0].index, found[0].index + found[0][0].length));
  }
}
