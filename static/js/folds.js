// The report's folds: a link to something inside one opens it, and the buttons that unfold and print.
function reveal(hash) {
  const target = hash && document.getElementById(hash.slice(1));
  if (!target) return;
  for (let fold = target.closest("details"); fold; fold = fold.parentElement.closest("details")) fold.open = true;
  target.scrollIntoView();
}

reveal(location.hash);
addEventListener("hashchange", () => reveal(location.hash));
// A second click on the same link changes no address.
document.addEventListener("click", (event) => reveal(event.target.closest('a[href^="#"]')?.hash));

const folds = [...document.querySelectorAll(".fold")];
const unfold = document.querySelector("[data-unfold]");
const allOpen = () => folds.every((fold) => fold.open);
unfold.addEventListener("click", () => {
  const open = !allOpen();
  for (const fold of folds) fold.open = open;
});
for (const fold of folds) {
  fold.addEventListener("toggle", () => {
    unfold.textContent = allOpen() ? "Fold all" : "Unfold all";
  });
}
document.querySelector("[data-print]").addEventListener("click", () => print());
