// A long trace opens with its first steps drawn. The others hold only their text, unseen, until their drawings come.

// So few that a key pressed meanwhile does not wait.
const STEPS_AT_ONCE = 25;

const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

async function fetchDrawings(address) {
  try {
    const response = await fetch(address, { redirect: "error", signal: AbortSignal.timeout(30_000) });
    return response.ok ? await response.json() : null;
  } catch {
    return null;
  }
}

/** Draw the waiting steps of the Outputs in `root`. Ends when none waits, or when the screen has gone. */
export async function drawLaterSteps(root, outputs) {
  // The screen comes first.
  await new Promise(requestAnimationFrame);
  for (let wait = 0; ; wait = 2 * wait + 1000) {
    await pause(wait);
    if (!root.isConnected) return;
    const drawings = await fetchDrawings(root.dataset.laterSteps);
    for (const output of drawings ? outputs : []) {
      const waiting = output.waiting;
      while (waiting.length && root.isConnected) {
        output.draw(waiting.splice(0, STEPS_AT_ONCE), drawings[output.text.name] ?? {});
        await pause(0);
      }
    }
    if (outputs.every((output) => !output.waiting.length)) return;
    root.classList.add("steps-missing");
  }
}
