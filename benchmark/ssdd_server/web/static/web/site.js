// Copy buttons, the reader's time, waiting for a score, and parts of other pages. Every page works without them.

for (const time of document.querySelectorAll("time[datetime]")) {
  const moment = new Date(time.dateTime);
  if (!moment.getTimezoneOffset()) continue;
  const day = moment.toLocaleDateString("en-GB", { day: "numeric", month: "long" });
  const hour = moment.toLocaleTimeString("en-GB", { timeStyle: moment.getSeconds() ? "medium" : "short" });
  time.append(" ", Object.assign(document.createElement("span"), { className: "local", textContent: `(${day}, ${hour} your time)` }));
}

for (const snippet of document.querySelectorAll(".snippet")) {
  const text = snippet.querySelector("pre");
  const button = Object.assign(document.createElement("button"), { type: "button", className: "compact", textContent: "Copy" });
  button.setAttribute("aria-live", "polite");
  button.addEventListener("click", async () => {
    try {
      await navigator.clipboard.writeText(text.textContent);
      button.textContent = "Copied";
    } catch {
      // Browsers keep the clipboard from pages served over plain HTTP.
      getSelection().selectAllChildren(text);
      button.textContent = "Selected";
    }
    setTimeout(() => (button.textContent = "Copy"), 1500);
  });
  snippet.append(button);
}

const waiting = document.querySelector("[data-status-url]");
if (waiting) {
  const poll = async (delay) => {
    const answer = await fetch(waiting.dataset.statusUrl).catch(() => null);
    const status = answer?.ok && (await answer.json().catch(() => null));
    if (status?.text) {
      waiting.querySelector("progress").value = status.share;
      waiting.querySelector("#progress-text").textContent = status.text;
    }
    if (answer?.status === 404 || status?.done) location.reload();
    else setTimeout(poll, delay, Math.min(delay * 1.3, status?.text ? 2000 : 5000));
  };
  const firstDelay = Number(waiting.dataset.firstDelay ?? 0);
  setTimeout(poll, firstDelay, firstDelay || 100);
}

// Shows a part of the linked page above its link.
for (const link of document.querySelectorAll("a[data-inline]")) {
  const answer = await fetch(link.href).catch(() => null);
  if (!answer?.ok) continue;
  const page = new DOMParser().parseFromString(await answer.text(), "text/html");
  link.parentElement.before(page.querySelector(link.dataset.inline));
  document.dispatchEvent(new Event("pictures-changed"));
}
