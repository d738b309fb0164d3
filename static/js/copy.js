// A Copy button for the field before it.
for (const button of document.querySelectorAll("[data-copy]")) {
  const field = button.previousElementSibling;
  field.addEventListener("focus", () => field.select());
  button.addEventListener("click", () => {
    field.select();
    // navigator.clipboard is absent over plain HTTP, which is how a team on one network reaches `serve`.
    if (document.execCommand("copy")) button.textContent = "Copied";
  });
}
