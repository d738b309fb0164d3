// An answer to an evidence question, whose label rests on cited passages.
import { Answer } from "./answer.js";

export class EvidenceAnswer extends Answer {
  /** Whether its document's text could not be extracted, and the pages that it lacks, which can be quoted instead. */
  failed = false;
  unread = [];
  /** Whether some of its text was machine-read. */
  scanned = false;

  /** Nothing is cited for what was not located. The passages come back if the reviewer changes their mind. */
  get cited() {
    return this.label === "not_located" ? [] : this.spans;
  }

  tone() {
    return this.label;
  }

  get needs() {
    const { label, spans } = this;
    if (!this.given || this.declined) return super.needs;
    if (this.failed) {
      if (!this.unread.length) return "This document could not be read. Mark it as unreadable (U).";
      if (label === "not_located") return "A scan has no text to search. Choose unreadable (U) or can't judge (0).";
      if (!this.quotes.length && !(label === "ambiguous" && this.note.trim())) {
        return "Cite the scan: drag over a part of it, or press E and type its words.";
      }
    }
    if (label === "not_located" && this.unread.length && this.scanned) {
      return `Page ${this.unread.join(", ")} of this scan could not be read. Choose unreadable (U) or can't judge (0).`;
    }
    if (label === "not_located" && this.unread.length && !this.note.trim()) {
      return `The text lacks page ${this.unread.join(", ")}. Read it and say so in a note (N), or choose can't judge (0).`;
    }
    if (this.quotes.length || spans.length || label === "not_located") return "";
    if (label === "ambiguous") return this.note.trim() ? "" : "Cite a passage (E) or write a note (N).";
    return "Cite a passage: select it, or pick a sentence with →, then press E.";
  }
}
