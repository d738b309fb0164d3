// Joins two drafts that grew from the same one, so that neither tab's work is lost.

// The parts of an answer that change together.
const PARTS = [["label", "marks", "before"], ["spans"], ["page_quotes"], ["note"]];
const INNER_KEYS = ["tag", "severity", "span", "page", "text", "box"];

const addressOf = ({ question, slot, field }) => JSON.stringify([question, slot, field]);
const byAddress = (answers) => new Map(answers.map((answer) => [addressOf(answer), answer]));

/** A part as text that is equal wherever its meaning is: empty, null and missing are all the same. */
function describe(answer, part) {
  const values = part.map((name) => (answer?.[name]?.length === 0 ? null : answer?.[name]));
  return JSON.stringify(values, INNER_KEYS);
}

/** What was changed here since `base` stands, and all else is theirs. Of two new notes, both stay. */
export function mergeAnswers(base, mine, theirs) {
  const [before, merged] = [byAddress(base), byAddress(structuredClone(theirs))];
  for (const [address, own] of byAddress(mine)) {
    const [old, other] = [before.get(address), merged.get(address)];
    const joined = { ...(other ?? own) };
    for (const part of PARTS.filter((each) => describe(own, each) !== describe(old, each))) {
      for (const name of part) joined[name] = own[name];
    }
    if (other?.note && other.note !== old?.note && !joined.note.includes(other.note)) {
      joined.note = `${other.note}\n${joined.note}`.trim();
    }
    merged.set(address, joined);
  }
  return [...merged.values()];
}
