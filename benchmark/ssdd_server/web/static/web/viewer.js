// Opens a scene large, to zoom and move about in. Without this script a click opens the bare image.

const MOST_ZOOM = 32;
const MOVES = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const ZOOMS = { "+": 2, "=": 2, "-": 0.5 };

const dialog = document.querySelector(".viewer");
const stage = dialog.querySelector(".stage");
const steps = dialog.querySelectorAll("[data-step]");
const pointers = new Map();
let scene, whole, view;

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const allScenes = () => [...document.querySelectorAll(".scene")];
const hashOf = (one) => `#enlarged=${allScenes().indexOf(one)}`;
const neighbour = (step) => allScenes()[allScenes().indexOf(scene) + step];
const neighbouringPage = (step) => document.querySelector(`.pager [rel=${step > 0 ? "next" : "prev"}]`);

function show(next) {
  const drawing = next.querySelector("svg");
  // A pair shows one image twice, and stepping between the two keeps the view.
  if (next.dataset.name !== scene?.dataset.name || !dialog.open) {
    whole = drawing.viewBox.baseVal;
    view = { x: 0, y: 0, zoom: 1 };
  }
  scene = next;
  stage.replaceChildren(drawing.cloneNode(true));
  dialog.querySelector(".caption").replaceChildren(...scene.querySelector("figcaption").cloneNode(true).childNodes);
  const gallery = scene.closest(".scenes");
  const before = [...gallery.children].findIndex((child) => child.contains(scene));
  dialog.querySelector(".position").textContent = `${Number(gallery.dataset.first) + before} of ${gallery.dataset.total}`;
  for (const button of steps) {
    const step = Number(button.dataset.step);
    const atEnd = !neighbour(step) && !neighbouringPage(step);
    if (atEnd && button === document.activeElement) stage.focus();
    button.disabled = atEnd;
  }
  move(0, 0);
}

// The open scene is in the address, as #enlarged=0 for the page's first or #enlarged=-1 for its last.
// It has an entry of its own in the browser's history, so that Back closes it.
function followAddress() {
  const index = location.hash.match(/^#enlarged=(-?\d+)$/)?.[1];
  const next = index && allScenes().at(index);
  if (!next) return dialog.close();
  if (!history.state?.enlarged) {
    const address = location.href;
    history.replaceState(null, "", location.pathname + location.search);
    history.pushState({ enlarged: true }, "", address);
  }
  show(next);
  if (!dialog.open) dialog.showModal();
}

function stepBy(step) {
  if (!neighbour(step)) return location.replace(`${neighbouringPage(step).href}#enlarged=${step > 0 ? 0 : -1}`);
  history.replaceState(history.state, "", hashOf(neighbour(step)));
  followAddress();
}

function move(across, down) {
  const [width, height] = [whole.width / view.zoom, whole.height / view.zoom];
  view.x = clamp(view.x + across, 0, whole.width - width);
  view.y = clamp(view.y + down, 0, whole.height - height);
  stage.firstChild.setAttribute("viewBox", [view.x, view.y, width, height].join(" "));
}

function zoom(factor, about = { x: view.x + whole.width / view.zoom / 2, y: view.y + whole.height / view.zoom / 2 }) {
  const before = view.zoom;
  view.zoom = clamp(before * factor, 1, MOST_ZOOM);
  const pull = 1 - before / view.zoom;
  move((about.x - view.x) * pull, (about.y - view.y) * pull);
}

const inImage = (event) => new DOMPoint(event.clientX, event.clientY).matrixTransform(stage.firstChild.getScreenCTM().inverse());
const apart = (one, other) => Math.hypot(one.clientX - other.clientX, one.clientY - other.clientY) || 1;

document.addEventListener("click", (event) => {
  const link = event.target.closest(".scene > a");
  if (!link || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  history.pushState({ enlarged: true }, "", hashOf(link.parentElement));
  followAddress();
});
dialog.addEventListener("close", () => history.state?.enlarged && !dialog.open && history.back());
document.addEventListener("scenes-changed", followAddress);
addEventListener("popstate", followAddress);
addEventListener("pageshow", followAddress);
followAddress();

dialog.addEventListener("click", ({ target }) => {
  if (target.dataset.zoom) zoom(Number(target.dataset.zoom));
  if (target.dataset.step) stepBy(Number(target.dataset.step));
  if (target.name === "outlines") stage.classList.toggle("bare", !target.checked);
});

dialog.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key in ZOOMS) zoom(ZOOMS[event.key]);
  else if (event.key in MOVES && event.target.type !== "range") move(...MOVES[event.key].map((way) => (way * whole.width) / view.zoom / 10));
  else return;
  event.preventDefault();
});
stage.addEventListener("wheel", (event) => {
  event.preventDefault();
  zoom(2 ** (-clamp(event.deltaY, -100, 100) / 200), inImage(event));
});
stage.addEventListener("pointerdown", (event) => {
  stage.setPointerCapture(event.pointerId);
  pointers.set(event.pointerId, event);
});
stage.addEventListener("lostpointercapture", (event) => pointers.delete(event.pointerId));
stage.addEventListener("pointermove", (event) => {
  const before = pointers.get(event.pointerId);
  if (!before) return;
  pointers.set(event.pointerId, event);
  const other = [...pointers.values()].find((pointer) => pointer !== event);
  if (other) return zoom(apart(event, other) / apart(before, other), inImage(other));
  const [from, to] = [inImage(before), inImage(event)];
  move(from.x - to.x, from.y - to.y);
});
