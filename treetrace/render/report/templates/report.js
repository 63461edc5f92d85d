// Nothing here routes. An entry names the card where its path ends, and the path is that card's ancestors.
"use strict";

const SMALLEST_LEGIBLE = 0.7;
const byId = (id) => document.getElementById(id);
const picture = byId("picture");
const svg = picture.querySelector("svg");
const parents = JSON.parse(picture.dataset.parents);
const invitation = byId("chosen").textContent;
const naturalWidth = svg.viewBox.baseVal.width;
let zoom = 1;
let chosen = null;

function setZoom(wanted) {
  const middle = (picture.scrollLeft + picture.clientWidth / 2) / picture.scrollWidth;
  const centre = (picture.scrollTop + picture.clientHeight / 2) / picture.scrollHeight;
  zoom = Math.min(wanted, 3);
  svg.style.width = `${Math.floor(naturalWidth * zoom)}px`;
  picture.scrollLeft = middle * picture.scrollWidth - picture.clientWidth / 2;
  picture.scrollTop = centre * picture.scrollHeight - picture.clientHeight / 2;
}

const fittingZoom = () => Math.min(1.25, picture.clientWidth / naturalWidth);

// Fits the width, and the height too if the text stays legible.
function fit(smallest) {
  setZoom(Math.max(fittingZoom(), smallest));
  const whole = (zoom * picture.clientHeight) / picture.scrollHeight;
  if (whole >= SMALLEST_LEGIBLE) setZoom(whole);
}

// Centres as much of a path as fits, keeping its first part in view.
function reveal(parts) {
  const frame = picture.getBoundingClientRect();
  let box = parts[0].getBoundingClientRect();
  for (const part of parts) {
    const next = part.getBoundingClientRect();
    const [left, top] = [Math.min(box.left, next.left), Math.min(box.top, next.top)];
    const joint = new DOMRect(left, top, Math.max(box.right, next.right) - left, Math.max(box.bottom, next.bottom) - top);
    if (joint.width > picture.clientWidth || joint.height > picture.clientHeight) break;
    box = joint;
  }
  picture.scrollLeft += box.left + box.width / 2 - frame.left - picture.clientWidth / 2;
  picture.scrollTop += box.top + box.height / 2 - frame.top - picture.clientHeight / 2;
}

function light(card, fallbacks) {
  for (const part of svg.querySelectorAll(".lit")) part.classList.remove("lit", "by-fallback");
  svg.classList.toggle("lighting", card !== undefined);
  const panels = [];
  for (let number = card; number !== undefined; number = parents[number]) {
    panels.push(...[byId(`n${number}`), byId(`l${number}`)].filter(Boolean));
    byId(`e${number}`)?.classList.add("lit");
  }
  for (const panel of panels) panel.classList.add("lit");
  for (const number of fallbacks) byId(`e${number}`).classList.add("by-fallback");
  if (panels.length) reveal(panels);
}

function choose(entry) {
  chosen?.classList.remove("chosen");
  chosen?.querySelector("button")?.setAttribute("aria-pressed", "false");
  chosen = entry;
  entry?.classList.add("chosen");
  entry?.querySelector("button")?.setAttribute("aria-pressed", "true");
  const data = entry?.dataset ?? {};
  light(data.card, data.fallbacks?.split(" ") ?? []);
  const remarks = [
    entry ? entry.querySelector("button, summary > span").textContent.trim() : invitation,
    "folded" in data && "the path goes on inside the folded node",
    data.fallbacks && "dashes show a fallback",
  ];
  byId("chosen").textContent = byId("chosen").title = remarks.filter(Boolean).join(" · ");
  byId("clear").disabled = !entry;
}

const searchable = (text) => text.normalize("NFKC").toLowerCase().replace(/\s+/g, " ").trim();

// Gives a list its search and its paging, and returns a function that brings an entry into it.
function makeList(section) {
  const entries = [...section.querySelectorAll(":scope > ol > li")];
  const [search, kind, footer] = ["input", "select", ".more"].map((name) => section.querySelector(name));
  const texts = new Map();
  const page = Number(section.dataset.page);
  let limit = page;

  function matches(entry, phrase) {
    if (kind?.value && !entry.dataset.kinds.split(" ").includes(kind.value)) return false;
    if (phrase && !texts.has(entry)) texts.set(entry, searchable(entry.textContent));
    return !phrase || texts.get(entry).includes(phrase);
  }

  function update() {
    const phrase = searchable(search.value);
    let found = 0;
    for (const entry of entries) {
      entry.hidden = !matches(entry, phrase);
      entry.classList.toggle("beyond", !entry.hidden && ++found > limit);
    }
    const noun = section.dataset.noun;
    const count = (n) => n.toLocaleString("en");
    const matching = found < entries.length ? `${count(found)} of ${count(entries.length)} ${noun} match. ` : "";
    const showing = found > limit ? `Showing ${count(limit)} of ${count(found)}.` : "";
    footer.firstElementChild.textContent = matching + showing;
    footer.classList.toggle("filtered", found < entries.length);
    footer.lastElementChild.hidden = found <= limit;
  }

  section.addEventListener("input", () => {
    limit = page;
    update();
  });
  footer.lastElementChild.addEventListener("click", () => {
    const next = section.querySelector(".beyond");
    limit *= 4;
    update();
    next.querySelector("button, summary").focus();
  });
  update();
  return (entry) => {
    if (entry.hidden) search.value = "";
    limit = Math.max(limit, entries.indexOf(entry) + 1);
    update();
  };
}

// A very long list of rules stores each clause once.
const clauses = JSON.parse(byId("rules").dataset.clauses);
for (const rule of document.querySelectorAll("code[data-numbers]")) {
  rule.textContent = rule.dataset.numbers.split(" ").map((number) => clauses[number]).join("\n");
}

document.documentElement.classList.add("scripted");
const includeRule = makeList(byId("rules"));
byId("rules").addEventListener("click", (event) => {
  const entry = event.target.closest("li");
  if (entry) choose(entry === chosen && event.target.closest("button") ? null : entry);
});

if (byId("records")) {
  makeList(byId("records"));
  byId("records").addEventListener("click", (event) => {
    const details = event.target.closest("details");
    if (!details) return;
    const isClosing = details.open && event.target.closest("summary");
    if (!isClosing) choose(details.parentElement);
    else if (details.parentElement === chosen) choose(null);
  });
}

svg.addEventListener("click", (event) => {
  const card = event.target.closest("g[id^=n]")?.id.slice(1);
  const entry = card && document.querySelector(`#rules li[data-card="${card}"]`);
  if (!entry) return;
  includeRule(entry);
  choose(entry);
  entry.scrollIntoView({ block: "nearest" });
});

// Paper cannot be unfolded, so what is listed prints open.
window.addEventListener("beforeprint", () => {
  const closed = document.querySelectorAll("#proof details:not([open]), li:not(.beyond, [hidden]) > details:not([open])");
  const setOpen = (isOpen) => closed.forEach((details) => (details.open = isOpen));
  setOpen(true);
  window.addEventListener("afterprint", () => setOpen(false), { once: true });
});

byId("clear").addEventListener("click", () => choose(null));
byId("smaller").addEventListener("click", () => setZoom(Math.max(zoom / 1.25, fittingZoom() / 8)));
byId("larger").addEventListener("click", () => setZoom(zoom * 1.25));
byId("fit").addEventListener("click", () => fit(0));
document.addEventListener("keydown", (event) => event.key === "Escape" && choose(null));
fit(SMALLEST_LEGIBLE);
reveal([byId("n0")]);
