// Keeps the ticks for a table while this tab goes from page to page. Without it, a page sends only its own.

const STORED = "ticks";
const form = document.querySelector("#ticks");
const boxes = [...document.querySelectorAll("[data-tick]")];
// A page of one board counts only that board's ticks. "My submissions" is of no board, and counts all.
const { board } = form.dataset;

const tickOf = (box) => ({ name: box.name, value: box.value, board: box.dataset.tick });
const isSame = (a, b) => a.name === b.name && a.value === b.value;
const counts = (tick) => !board || tick.board === board;
const load = () => JSON.parse(sessionStorage.getItem(STORED) ?? "[]");
const save = (ticks) => sessionStorage.setItem(STORED, JSON.stringify(ticks));

function show() {
  const ticks = load().filter(counts);
  for (const box of boxes) box.checked = ticks.some((tick) => isSame(tick, box));
  const elsewhere = ticks.filter((tick) => !boxes.some((box) => isSame(tick, box)));
  const fields = elsewhere.map(({ name, value }) => Object.assign(document.createElement("input"), { type: "hidden", name, value }));
  form.querySelector("[data-elsewhere]").replaceChildren(...fields);
  form.querySelector("output").value = `${ticks.length} ticked${elsewhere.length ? `, ${elsewhere.length} of them on other pages` : ""}`;
  form.classList.toggle("has-ticks", ticks.length > 0);
}

function remember(box) {
  const others = load().filter((tick) => !isSame(tick, box));
  save(box.checked ? [...others, tickOf(box)] : others);
}

if (form.matches("[data-is-table]")) {
  // The table's rows become the ticks, so that more can be added to them on a board.
  save(boxes.filter((box) => box.defaultChecked).map(tickOf));
} else {
  for (const box of boxes) {
    box.addEventListener("change", () => {
      remember(box);
      show();
    });
    if (box.checked) remember(box); // ticked before this script arrived
  }
  form.querySelector("[data-clear]").addEventListener("click", () => {
    save(load().filter((tick) => !counts(tick)));
    show();
  });
  addEventListener("pageshow", show); // Back may bring the page as it was left
  show();
}
