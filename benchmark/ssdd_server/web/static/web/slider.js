// Redraws the explorer at another score. The page arrives with only the detections that it shows.

const form = document.querySelector("#threshold");
const totals = document.querySelector("#totals");
const sliders = document.querySelectorAll(".slider input");
const pictures = document.querySelectorAll(".picture");
const scoreField = form.querySelector("[name=score]");
const arrivedAt = scoreField.value;
const arrivedLabel = sliders[0].nextSibling.textContent;
// Scores stay text, as the server wrote them or as the slider gives them.
let wanted = arrivedAt; // where the slider is
let counted = arrivedAt; // what the totals and the address are for
let hasLowerDetections = false;
let loading = false;

const thousands = (number) => number.toLocaleString("en");

function withParameters(address, parameters) {
  const url = new URL(address);
  for (const [name, value] of Object.entries(parameters)) url.searchParams.set(name, value);
  return url;
}

async function fetchPart(part, lowest) {
  const answer = await fetch(withParameters(location, { part, lowest }), { signal: AbortSignal.timeout(60_000) });
  if (!answer.ok) throw new Error(answer.statusText);
  const body = await answer.json();
  if (String(body.evaluation) !== form.dataset.evaluation) throw new Error("The entry has been scored again.");
  return body[part];
}

function moveSliders(score) {
  wanted = scoreField.value = score;
  for (const slider of sliders) {
    slider.value = score;
    slider.nextSibling.textContent = score === arrivedAt ? arrivedLabel : Number(score).toFixed(3);
  }
}

function redraw() {
  const lowest = Number(wanted);
  if (lowest < Number(arrivedAt) && !hasLowerDetections) return;
  for (const picture of pictures) {
    for (const shape of picture.querySelectorAll("[data-score]")) {
      const below = Number(shape.dataset.score) < lowest;
      if (shape.matches(".predictions > *")) {
        shape.classList.toggle("below", below);
      } else {
        shape.classList.toggle("missed", below);
        shape.classList.toggle("found", !below);
      }
    }
    const drawn = (kind) => picture.querySelectorAll(`path.${kind}:not(.below)`).length;
    for (const count of picture.querySelectorAll("[data-kind]")) {
      const { kind } = count.dataset;
      const number = kind === "missed" ? picture.dataset.ships - drawn("hits") : drawn(kind);
      count.lastChild.textContent = thousands(number);
      count.hidden = !number;
    }
  }
  document.dispatchEvent(new Event("pictures-changed"));
}

// Other pages and subsets keep their order. An error's link lists the images that its total counts.
function updateLinks() {
  for (const link of document.querySelectorAll(".pager a, [aria-label=Subset] a")) link.href = withParameters(link.href, { lowest: wanted });
  for (const link of totals.querySelectorAll("a")) link.href = withParameters(link.href, { score: wanted });
  document.querySelector("#default-score").hidden = false;
}

function updateAddress() {
  if (counted !== arrivedAt || new URL(location).searchParams.has("lowest")) {
    history.replaceState(history.state, "", withParameters(location, { lowest: counted }));
  }
}

// One request at a time, until the totals are those of the slider's score.
async function catchUp() {
  while (counted !== wanted) {
    const score = wanted;
    if (Number(score) < Number(arrivedAt) && !hasLowerDetections) {
      const lower = await fetchPart("lower", arrivedAt);
      pictures.forEach((picture, index) => picture.querySelector(".predictions").insertAdjacentHTML("afterbegin", lower[index]));
      hasLowerDetections = true;
      redraw();
    }
    const counts = await fetchPart("totals", score);
    for (const total of totals.querySelectorAll("[data-total-of]")) total.textContent = thousands(counts[total.dataset.totalOf]);
    counted = score;
    await new Promise((resolve) => setTimeout(resolve, 100)); // spares the server during a drag
  }
}

function show(score) {
  moveSliders(score);
  updateLinks();
  redraw();
}

async function onInput({ target }) {
  show(target.value);
  if (loading) return;
  totals.ariaBusy = loading = true;
  let failed = false;
  try {
    await catchUp();
  } catch {
    failed = true;
    show(counted); // back to the last score at which every number is known
  }
  totals.ariaBusy = loading = false;
  for (const problem of document.querySelectorAll(".slider-problem")) problem.hidden = !failed;
  updateAddress();
}

for (const slider of sliders) slider.addEventListener("input", onInput);
addEventListener("popstate", updateAddress); // the slider may have moved in the enlarged view
