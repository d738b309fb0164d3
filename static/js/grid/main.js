// The Results tab.
import { Beside } from "./beside.js";
import { offerTicks } from "./ticks.js";

const main = document.querySelector("main");
offerTicks(main);
new Beside(main);

main.addEventListener("change", ({ target }) => target.closest("[data-sends-itself]")?.requestSubmit());
// An address is for passing on, so it holds only what was chosen.
main.addEventListener("formdata", ({ target, formData }) => {
  if (target.method !== "get") return;
  const given = [...formData].filter(([, value]) => value !== "");
  for (const name of new Set(formData.keys())) formData.delete(name);
  for (const [name, value] of given) formData.append(name, value);
});

// Someone who had to unblind for the workbook gets it on their return.
const address = new URL(location);
if (address.searchParams.has("download")) {
  address.searchParams.delete("download");
  history.replaceState(null, "", address);
  main.querySelector("#download")?.click();
}
