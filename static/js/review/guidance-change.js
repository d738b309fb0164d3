// Shows how the guidance has changed (review/news.html) over the case that comes with it.
import { inTab } from "../keeping/storage.js";

/** `closed` is called once the reviewer has read it. A reload does not show it again. */
export function showGuidanceChange(main, closed) {
  const dialog = main.querySelector("[data-guidance-change]");
  if (!dialog) return;
  const fresh = main.querySelector("[data-new-guidance]").content.querySelector("[data-guidance]");
  document.querySelector("#help [data-guidance]").replaceWith(fresh);
  const change = dialog.dataset.guidanceChange;
  if (inTab.read("guidance-change")?.change === change) return;
  dialog.addEventListener("close", () => {
    inTab.write("guidance-change", { change });
    closed();
  });
  dialog.showModal();
}
