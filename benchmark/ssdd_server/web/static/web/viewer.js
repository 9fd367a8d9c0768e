// Opens a scene large, to zoom and move about in. Without this script a click opens the bare image.

const MOST_ZOOM = 32;
const MOVES = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const ZOOMS = { "+": 2, "=": 2, "-": 0.5 };

const dialog = document.querySelector(".viewer");
const stage = dialog.querySelector(".stage");
const pointers = new Map();
let scene, whole, view;

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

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
  move(0, 0);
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
  show(link.parentElement);
  dialog.showModal();
});
document.addEventListener("scenes-changed", () => dialog.open && show(scene));

dialog.addEventListener("click", ({ target }) => {
  if (target.dataset.zoom) zoom(Number(target.dataset.zoom));
  if (target.dataset.step) {
    const scenes = [...document.querySelectorAll(".scene")];
    show(scenes.at((scenes.indexOf(scene) + Number(target.dataset.step)) % scenes.length));
  }
  if (target.name === "outlines") stage.classList.toggle("bare", !target.checked);
});

stage.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key in ZOOMS) zoom(ZOOMS[event.key]);
  else if (event.key in MOVES) move(...MOVES[event.key].map((way) => (way * whole.width) / view.zoom / 10));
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
