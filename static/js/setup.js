// The Set-up tab: sends chosen files with progress, and shows only the fields that a kind of question has.

function send(form, picker, files) {
  const [sending, refused] = ["[data-sending]", "[data-refused]"].map((selector) => form.querySelector(selector));
  const show = (busy, refusal = "") => {
    [picker.hidden, sending.hidden, refused.hidden, refused.textContent] = [busy, !busy, !refusal, refusal];
    if (!busy) picker.querySelector("input").value = "";
  };
  const { mostBytes, mostFiles, tooLarge, tooMany } = picker.dataset;
  if (files.length > mostFiles) return show(false, tooMany);
  if (files.reduce((sum, file) => sum + file.size, 0) > mostBytes) return show(false, tooLarge);
  const request = new XMLHttpRequest();
  request.upload.onprogress = ({ loaded, total }) => {
    sending.querySelector("progress").value = loaded / total;
  };
  request.onload = () => {
    // A refusal is a message on the page that came back, and asking for that page again would lose it.
    const reply = request.response?.querySelector(".messages .error, main > .narrow h1");
    if (request.status === 200 && !reply) location.assign(request.responseURL);
    else show(false, reply?.textContent ?? `The server refused the files (${request.status} ${request.statusText}).`);
  };
  request.onerror = () => show(false, "The files did not arrive. To send a folder, zip it first.");
  request.onabort = () => show(false);
  sending.querySelector("button").onclick = () => request.abort();
  request.open("POST", form.action);
  request.responseType = "document";
  request.send(new FormData(form));
  show(true);
}

function fitToType(form) {
  const { type, about } = form.elements;
  const isOwn = (field) => field.dataset.types.split(" ").includes(type.value);
  // A type that does not ask what it is about is about outputs.
  const ofOutputs = about.value === "output" || !isOwn(about.closest("[data-types]"));
  for (const field of form.querySelectorAll("[data-types]")) {
    const needsOutputs = ["fields", "judges"].includes(field.dataset.name);
    field.hidden = !isOwn(field) || (needsOutputs && !ofOutputs);
  }
}

const question = document.querySelector("[data-question]");
if (question) fitToType(question);

document.addEventListener("change", ({ target }) => {
  if (target.files?.length) send(target.form, target.closest(".picker"), [...target.files]);
  else if (question) fitToType(question);
});
