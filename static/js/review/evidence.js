// An answer to an evidence question, whose label rests on cited passages.
import { Answer } from "./answer.js";

export class EvidenceAnswer extends Answer {
  /** Whether its document's text could not be extracted, and whether there are scanned pages to quote instead. */
  failed = false;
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
      if (!this.scanned) return "This document could not be read. Mark it as unreadable (U).";
      if (label === "not_located") return "A scan has no text to search. Choose unreadable (U) or can't judge (0).";
      if (!this.quotes.length && !(label === "ambiguous" && this.note.trim())) {
        return "Cite the scan: press E and type its words.";
      }
    }
    if (this.quotes.length || spans.length || label === "not_located") return "";
    if (label === "ambiguous") return this.note.trim() ? "" : "Cite a passage (E) or write a note (N).";
    return "Cite a passage: select it, or pick a sentence with →, then press E.";
  }
}
