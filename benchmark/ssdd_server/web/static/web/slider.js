// Redraws the explorer's scenes at another score. The page arrives with only the detections that it shows.

const gallery = document.querySelector("[data-all-url]");
const sliders = document.querySelectorAll(".slider input");
const problem = document.querySelector("#slider-problem");
let loading;

async function loadEveryDetection() {
  const answer = await fetch(gallery.dataset.allUrl);
  if (!answer.ok) throw new Error(answer.statusText);
  const page = new DOMParser().parseFromString(await answer.text(), "text/html");
  const shapes = page.querySelectorAll(".scene .shapes");
  gallery.querySelectorAll(".shapes").forEach((old, index) => old.replaceWith(shapes[index]));
}

function redraw() {
  const lowest = sliders[0].valueAsNumber;
  for (const shape of gallery.querySelectorAll("[data-score]")) {
    const below = Number(shape.dataset.score) < lowest;
    if (shape.matches(".ship, .missed")) shape.setAttribute("class", below ? "missed" : "ship");
    else shape.classList.toggle("below", below);
  }
  for (const count of gallery.querySelectorAll("[data-kind]")) {
    const shown = count.closest(".scene").querySelectorAll(`path.${count.dataset.kind}:not(.below)`).length;
    count.lastChild.textContent = shown;
    count.hidden = !shown;
  }
  document.dispatchEvent(new Event("scenes-changed"));
}

for (const moved of sliders) {
  moved.addEventListener("input", async () => {
    for (const slider of sliders) {
      slider.value = moved.value;
      slider.nextSibling.textContent = moved.valueAsNumber.toFixed(3);
    }
    try {
      await (loading ??= loadEveryDetection());
    } catch {
      loading = null;
    }
    problem.hidden = Boolean(loading);
    redraw();
  });
}
