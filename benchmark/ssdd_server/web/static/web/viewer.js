// Opens a picture large, to zoom and move about in. Without this script a click opens the bare image.

const MOST_ZOOM = 32;
const MOVES = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const ZOOMS = { "+": 2, "=": 2, "-": 0.5 };
const ARRIVALS = { next: { step: 1, index: 0 }, previous: { step: -1, index: -1 } };

const dialog = document.querySelector(".viewer");
const stage = dialog.querySelector(".stage");
const stepButtons = dialog.querySelectorAll("[data-step]");
const pointers = new Map();
let picture, imageSize, view;

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const allPictures = () => [...document.querySelectorAll(".picture")];
const hashOf = (one) => `#enlarged=${allPictures().indexOf(one)}`;
const neighbour = (step) => allPictures()[allPictures().indexOf(picture) + step];
const neighbouringPage = (step) => document.querySelector(`.pager [rel=${step > 0 ? "next" : "prev"}]`);

function show(next) {
  const drawing = next.querySelector("svg");
  // A pair shows one image twice, and stepping between the two keeps the view.
  if (next.dataset.name !== picture?.dataset.name || !dialog.open) {
    imageSize = drawing.viewBox.baseVal;
    view = { x: 0, y: 0, zoom: 1 };
  }
  picture = next;
  stage.replaceChildren(drawing.cloneNode(true));
  dialog.querySelector(".caption").replaceChildren(...picture.querySelector("figcaption").cloneNode(true).childNodes);
  const gallery = picture.closest(".gallery");
  const before = [...gallery.children].findIndex((child) => child.contains(picture));
  dialog.querySelector(".position").textContent = `${Number(gallery.dataset.first) + before} of ${gallery.dataset.total}`;
  for (const button of stepButtons) {
    const step = Number(button.dataset.step);
    const atEnd = !neighbour(step) && !neighbouringPage(step);
    if (atEnd && button === document.activeElement) stage.focus();
    button.disabled = atEnd;
  }
  move(0, 0);
}

// The open picture is in the address, as #enlarged=0 for the page's first.
// It has an entry of its own in the browser's history, so that Back closes it.
// A step from another page arrives as #enlarged=next or #enlarged=previous.
function followAddress() {
  const wanted = location.hash.match(/^#enlarged=(\d+|next|previous)$/)?.[1];
  const arrival = ARRIVALS[wanted];
  const next = wanted && allPictures().at(arrival?.index ?? wanted);
  if (!next) return dialog.close();
  if (!history.state?.enlarged) {
    history.replaceState(null, "", location.pathname + location.search);
    history.pushState({ enlarged: true }, "", hashOf(next));
  }
  show(next);
  if (!dialog.open) dialog.showModal();
  // The button that was pressed keeps the focus, so that Enter goes on stepping.
  if (arrival) dialog.querySelector(`[data-step="${arrival.step}"]`).focus();
}

function stepBy(step) {
  if (!neighbour(step)) return location.replace(`${neighbouringPage(step).href}#enlarged=${step > 0 ? "next" : "previous"}`);
  history.replaceState(history.state, "", hashOf(neighbour(step)));
  followAddress();
}

function move(across, down) {
  const [width, height] = [imageSize.width / view.zoom, imageSize.height / view.zoom];
  view.x = clamp(view.x + across, 0, imageSize.width - width);
  view.y = clamp(view.y + down, 0, imageSize.height - height);
  stage.firstChild.setAttribute("viewBox", [view.x, view.y, width, height].join(" "));
}

function zoom(factor, centre = { x: view.x + imageSize.width / view.zoom / 2, y: view.y + imageSize.height / view.zoom / 2 }) {
  const before = view.zoom;
  view.zoom = clamp(before * factor, 1, MOST_ZOOM);
  const shift = 1 - before / view.zoom;
  move((centre.x - view.x) * shift, (centre.y - view.y) * shift);
}

const inImage = (event) => new DOMPoint(event.clientX, event.clientY).matrixTransform(stage.firstChild.getScreenCTM().inverse());
const distance = (one, other) => Math.hypot(one.clientX - other.clientX, one.clientY - other.clientY) || 1;

document.addEventListener("click", (event) => {
  const link = event.target.closest(".picture > a");
  if (!link || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  history.pushState({ enlarged: true }, "", hashOf(link.parentElement));
  followAddress();
});
dialog.addEventListener("close", () => history.state?.enlarged && !dialog.open && history.back());
document.addEventListener("pictures-changed", followAddress);
addEventListener("popstate", followAddress);
addEventListener("pageshow", ({ persisted }) => persisted && followAddress()); // from the browser's cache of pages
followAddress();

dialog.addEventListener("click", ({ target }) => {
  if (target.dataset.zoom) zoom(Number(target.dataset.zoom));
  if (target.dataset.step) stepBy(Number(target.dataset.step));
  if (target.name === "overlay") stage.classList.toggle("no-overlay", !target.checked);
});

dialog.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key in ZOOMS) zoom(ZOOMS[event.key]);
  else if (event.key in MOVES && event.target.type !== "range") move(...MOVES[event.key].map((way) => (way * imageSize.width) / view.zoom / 10));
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
  if (other) return zoom(distance(event, other) / distance(before, other), inImage(other));
  const [from, to] = [inImage(before), inImage(event)];
  move(from.x - to.x, from.y - to.y);
});
