// One screen of work (review/desk.html): joins its texts, cards, keys and draft, and sends it off.
import { listen } from "../desk/keys.js";
import { Reader } from "../desk/reader.js";
import { Asking } from "./asking.js";
import { Card } from "./card.js";
import { Draft } from "./draft.js";
import { Form } from "./form.js";
import { showGuidanceChange } from "./guidance-change.js";
import { LockedCard } from "./locked-card.js";
import { Lookups } from "./lookups.js";
import { askForNotice } from "./notice.js";
import { alarm, post, postAndSwap } from "./requests.js";

// A second Enter or click this soon after a swap was meant for the screen before.
const DOUBLED_WITHIN = 600;
// Most replies come sooner, and drawing the disabled button would only hold them up.
const SHOWN_BUSY_AFTER = 100;

export class Screen {
  constructor(main, signal) {
    const find = (selector) => main.querySelector(selector);
    Object.assign(this, { main, signal, find, blind: main.dataset.mode === "answer" });
    this.submit = find("[data-submit]");
    this.tools = find("[data-tools]");
    const start = JSON.parse(find("#start").textContent);
    this.draft = new Draft(start, main.dataset.draft, find("[data-status]"), signal, () => this.#redraw());
    this.form = new Form(main, new Reader(main), { changed: () => this.#changed(), drawn: () => this.#draw() });
    this.form.cards = Array.from(main.querySelectorAll(".ask"), (root) =>
      this.blind ? new Card(root, this.form) : new LockedCard(root, this.form, start.answers),
    );
    if (find(".ranked")) new Lookups(find(".ranked"), this.form, signal);
  }

  start(swapped) {
    const { form } = this;
    this.#load();
    this.#listen();
    const [first] = form.cards;
    const waiting = form.cards.find((card) => card.undecided || card.answer.needs) ?? first;
    // On a phone a document stays in view, so its first question can come out from under the buttons.
    const covered = matchMedia("(max-width: 800px)").matches && !this.main.matches(".compare");
    form.visit(waiting, { scroll: waiting !== first || covered });
    this.submit.disabled = swapped;
    setTimeout(() => this.#ready(), DOUBLED_WITHIN);
    showGuidanceChange(this.main, () => form.current.focus());
  }

  #load() {
    for (const card of this.form.cards) {
      const given = this.draft.answers.find((each) => card.answer.isAt(each));
      card.answer.load(structuredClone(given) ?? card.standing);
      card.editing ||= card.changed;
      card.draw();
    }
  }

  /** Show the draft as another tab has left it. */
  #redraw() {
    const { form } = this;
    this.#load();
    const { entry, answer } = form.current;
    // A card does not draw over the field that has the focus.
    if (entry && !answer.declined) entry.value = answer.label ?? "";
    form.open(form.current, { focus: false, scroll: false });
  }

  #listen() {
    const { form, main, signal } = this;
    const skipping = this.find("[data-skip]");
    const asking = new Asking(main, form.reader, signal, (url, values) =>
      this.#send(url, { ...values, submission: this.#submission }, "Your question was not sent. "),
    );
    const editing = (action) => () => form.current.editing && action();
    const actions = {
      cite: editing(() => form.citePicked()),
      tag: () => form.tag(),
      note: editing(() => form.current.writeNote()),
      abstain: () => form.abstain(),
      unreadable: () => form.toggleUnreadable(),
      skip: () => skipping.showModal(),
      ask: () => asking.open(),
      help: () => document.getElementById("help").showModal(),
    };
    main.addEventListener("click", ({ target, detail }) => {
      // After a click by mouse the keys go on working, and Enter does not press that button again.
      if (detail && target.closest("button, summary") && !target.closest("dialog, [data-do=ask]")) form.current.focus();
      actions[target.closest("[data-do]")?.dataset.do]?.();
    });
    this.tools.addEventListener("mousedown", (event) => event.preventDefault());
    document.addEventListener("click", (event) => this.#leave(event), { signal });
    this.submit.addEventListener("click", () => this.#finish());
    skipping?.addEventListener("submit", ({ submitter, target }) => submitter.value && this.#skip(skipping, target));
    const keys = {
      ArrowDown: () => form.step(1),
      ArrowUp: () => form.step(-1),
      e: actions.cite,
      n: actions.note,
      x: editing(() => form.uncite(form.current)),
      // An optional answer has no moment at which it is complete, so Enter ends it.
      Enter: () => (this.blind && !form.current.answer.required && form.advance()) || this.submit.click(),
    };
    listen({ ...form.reader.keys, ...keys }, signal);
    const citable = (name) => form.current.editing && form.cards.some((card) => card.answer.text === name);
    if (this.blind && this.find("[data-do=tag]")) form.reader.viewer.offer("tag", "Tag");
    if (this.blind) form.reader.viewer.offer("cite", "Cite");
    form.reader.offerCiting(actions.cite, citable, signal);
  }

  /** The cards whose answers are sent: all of them for a lock, and afterwards those that changed. */
  get #sent() {
    return this.form.cards.filter((card) => this.blind || card.changed);
  }

  #changed() {
    this.draft.change(this.#sent.map((card) => card.answer.toJSON()));
    this.#ready();
    if (this.refused) alarm();
    this.refused = false;
    this.warned = false;
  }

  #ready() {
    this.submit.disabled = this.form.frozen;
  }

  #draw() {
    const { form, tools, find } = this;
    const card = form.current;
    // Where every card is open the tools stay in the footer, so that nothing jumps.
    if (!form.allOpen && tools.parentElement !== card.editor) card.editor.append(tools);
    const abstain = tools.querySelector("[data-do=abstain]");
    Object.assign(abstain, { hidden: !card.answer.required, ariaPressed: card.answer.label === "abstain" });
    abstain.dataset.key = card.abstainKey;
    abstain.firstChild.textContent = card.abstainKey.toUpperCase();
    const required = form.cards.filter(({ answer }) => answer.required);
    const done = required.filter(({ answer }) => answer.done).length;
    const changes = this.#sent.length;
    let words = changes ? `${changes} ${changes === 1 ? "change" : "changes"} to save.` : "";
    if (this.blind) {
      words = done < required.length ? `${done} of ${required.length} answered.` : "Ready to lock.";
      if (card.tags && done < required.length) words += " Enter moves on.";
      const unreadable = find("[data-do=unreadable]");
      unreadable.ariaPressed = form.unreadable;
      unreadable.textContent = `${card.answer.slot ? `Output ${card.answer.slot}` : "Text"} is unreadable`;
    }
    find("[data-count]").textContent = words;
  }

  #finish() {
    const { form } = this;
    if ("unlockable" in this.main.dataset) return this.find("[data-notice-at] a").focus();
    const sent = this.#sent;
    const lacking = sent.filter((card) => card.answer.needs);
    if (lacking.length) return form.refuse(lacking.includes(form.current) ? form.current : lacking[0]);
    if (this.main.dataset.mode === "amend" && !sent.length) {
      this.find("[data-count]").textContent = "Nothing has changed.";
      return;
    }
    const verdict = this.blind ? "Not locked. " : "Not saved. ";
    this.#send(this.submit.dataset.submit, { submission: this.#submission }, verdict);
  }

  get #submission() {
    const { clock, buildsOn } = this.draft;
    const answers = this.#sent.map((card) => card.answer);
    return JSON.stringify({ answers, builds_on: buildsOn, seconds: clock.seconds });
  }

  /** Following a link saves a revision, as the button would. A change that it cannot save is pointed out once. */
  async #leave(event) {
    const { form } = this;
    const link = event.target.closest("a[href]:not([target], [download], [href^='#'])");
    const opensElsewhere = event.ctrlKey || event.metaKey || event.shiftKey;
    if (!link || opensElsewhere || this.blind || this.warned || !this.#sent.length) return;
    event.preventDefault();
    if (form.frozen) return;
    const lacking = this.#sent.find((card) => card.answer.needs);
    let cause = [lacking ? "Finish your change first." : "Press “Save changes” first."];
    if (lacking) {
      form.refuse(lacking);
    } else if (this.main.dataset.mode === "reveal") {
      form.frozen = true;
      const failure = await post(this.submit.dataset.submit, { submission: this.#submission, leaving: "" });
      form.frozen = false;
      if (!failure) {
        this.draft.end();
        return location.assign(link.href);
      }
      cause = failure.explain();
    }
    Object.assign(this, { warned: true, refused: true });
    alarm("Not saved. ", ...cause, " To leave without saving, follow the link again.");
  }

  #skip(dialog, fields) {
    // The draft is there again if the skip is taken back.
    this.draft.send();
    this.#send(dialog.dataset.skip, { reason: fields.reason.value }, "Not skipped. ");
  }

  async #send(url, values, verdict) {
    const { form } = this;
    if (form.frozen) return;
    form.frozen = true;
    setTimeout(() => this.#ready(), SHOWN_BUSY_AFTER);
    alarm();
    await this.draft.hold();
    const failure = await postAndSwap(this.main, url, values, () => this.draft.end());
    if (!failure) return;
    form.frozen = false;
    this.draft.release();
    this.#ready();
    this.refused = !failure.passing;
    if (failure.status === 409 && !failure.newer && (await askForNotice()) === failure.words) return;
    // Without a reply, nobody can say whether the server has it.
    const opening = failure.status ? verdict : "Not confirmed. ";
    const advice = failure.passing ? " Your answers are still here, and it is safe to try again." : "";
    alarm(opening, ...failure.explain(), advice);
    // That advice gives way to a notice that the case cannot be locked, as when the lock did arrive.
    this.find("[data-alert]").toggleAttribute("data-lock-again", failure.passing && url === this.submit.dataset.submit);
    for (const { field, cause } of failure.problems.toReversed()) {
      const card = form.cards.find(({ answer }) => answer.address === field);
      if (card) form.refuse(card, cause);
    }
  }
}
