// Asks the server whether the open case has changed under its reviewer, and shows what it says.

// In milliseconds.
const EVERY = 5000;

/** Gives the notice's words, if it has any. */
export async function askForNotice() {
  const notice = document.querySelector("[data-notice-at]");
  if (!notice || document.hidden) return;
  // A failure says nothing about the case, and saving the draft reports it.
  const reply = await fetch(notice.dataset.noticeAt, { redirect: "manual" }).catch(() => null);
  if (!reply?.ok) return;
  const words = await reply.text();
  const said = notice.querySelector("span");
  if (said.textContent !== words) said.textContent = words;
  notice.hidden = !words;
  notice.closest("main").toggleAttribute("data-unlockable", reply.headers.get("Can-Lock") === "no");
  return words;
}

setInterval(askForNotice, EVERY);
document.addEventListener("visibilitychange", askForNotice);
