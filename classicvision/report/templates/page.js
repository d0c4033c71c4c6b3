"use strict";
// Builds the parts of the page that would be large as HTML. Users' text only ever becomes text nodes.

const gallery = JSON.parse(document.querySelector("script[type='application/json']").textContent);
const { classes, images } = gallery;
const dialog = document.querySelector("dialog");
const FIRST_MISTAKES = 12;
const CONFUSED_PAIRS = 10;
const MANY_CLASSES = 20;
// Scores arrive with three decimals.
const SCORE_ROUNDING = 0.0005;

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

const bold = (text) => element("b", {}, text);
const note = (...parts) => element("p", { className: "note" }, ...parts);
const percent = (share) => `${Math.round(100 * share)}%`;

function chance(share) {
  if (share < 0.001) return "under 0.1%";
  return share < 0.01 ? `${(100 * share).toFixed(1)}%` : percent(share);
}

function picture(source, title, ...caption) {
  const image = element("img", { src: source, alt: title, title });
  return element("figure", {}, image, element("figcaption", {}, ...caption));
}

function neighbour(row) {
  const { source, id, label } = images[row];
  return picture(source, `${id} (${classes[label]})`, classes[label]);
}

// Says which label the model gave, and why, if another class was more probable.
function explanation([row, predicted, score, second, secondScore], thresholds) {
  const opening = [`Labelled ${classes[images[row].label]}. Predicted `, bold(classes[predicted])];
  const threshold = thresholds.get(classes[predicted]);
  const isOutranked = secondScore > score;
  const reason = isOutranked && score + SCORE_ROUNDING >= threshold
    ? `, because its probability of ${chance(score)} reaches that class's threshold of ${chance(threshold)}.`
    : `, with a probability of ${chance(score)}.`;
  const rank = isOutranked ? "most probable" : "next most probable";
  return [
    element("p", {}, ...opening, reason),
    note(`The ${rank} class is ${classes[second]}, at ${chance(secondScore)}.`)];
}

function mistakeCard(mistake, maps, thresholds) {
  const [row] = mistake;
  const { source, id, label } = images[row];
  const own = [picture(source, id, classes[label])];
  if (maps[row]) own.push(picture(maps[row], "The regions that decided", "map"));
  return element("article", { className: "card" },
    element("code", { className: "id" }, id),
    ...explanation(mistake, thresholds),
    element("div", { className: "strip" },
      element("div", { className: "own" }, ...own),
      element("div", { className: "nearest" }, ...(gallery.nearest[row] ?? []).map(neighbour))));
}

function cards(name, mistakes) {
  const { maps } = gallery.experiments[name];
  const listed = JSON.parse(document.getElementById(name).dataset.thresholds);
  const thresholds = new Map(listed.map((one) => [one.class, one.threshold]));
  return element("div", { className: "cards" }, ...mistakes.map((one) => mistakeCard(one, maps, thresholds)));
}

function confusion(actual, predicted) {
  return `Labelled ${classes[actual]}, predicted ${classes[predicted]}`;
}

function openConfusion(name, [actual, predicted, count]) {
  const { mistakes } = gallery.experiments[name];
  const shown = mistakes.filter(([row, label]) => images[row].label === actual && label === predicted);
  const rest = shown.length < count ? ` data/predictions/${name}.csv lists them all.` : "";
  dialog.replaceChildren(
    element("header", {},
      element("h3", {}, confusion(actual, predicted)),
      element("button", { onclick: () => dialog.close() }, "Close")),
    note(`Showing ${shown.length} of the ${count} that ${name} gets wrong in this way.${rest}`),
    cards(name, shown));
  dialog.showModal();
}

function opener(name, cell) {
  const title = `${confusion(cell[0], cell[1])}: ${cell[2]}`;
  return element("button", { title, ariaLabel: title, onclick: () => openConfusion(name, cell) }, cell[2]);
}

function matrix(name, cells) {
  const heading = (scope, text) => element("th", { scope, title: text }, element("span", {}, text));
  const rows = classes.map((text) =>
    element("tr", {}, heading("row", text), ...classes.map(() => element("td", {}))));
  const totals = classes.map(() => 0);
  for (const [actual, , count] of cells) totals[actual] += count;
  for (const cell of cells) {
    const [actual, predicted, count] = cell;
    const box = rows[actual].cells[predicted + 1];
    box.className = actual === predicted ? "right" : "wrong";
    box.style.setProperty("--strength", percent(0.1 + 0.55 * Math.sqrt(count / totals[actual])));
    box.append(actual === predicted ? count : opener(name, cell));
  }
  const header = element("tr", {}, element("td", {}), ...classes.map((text) => heading("col", text)));
  const className = classes.length > MANY_CLASSES ? "dense" : "";
  return element("table", { className }, element("thead", {}, header), element("tbody", {}, ...rows));
}

function confusedPairs(name, cells) {
  const wrong = cells.filter(([actual, predicted]) => actual !== predicted);
  if (!wrong.length) return note("Every test image is predicted correctly.");
  const row = (tag, contents) => element("tr", {}, ...contents.map((one) => element(tag, {}, one)));
  const commonest = wrong.sort((a, b) => b[2] - a[2]).slice(0, CONFUSED_PAIRS);
  return element("table", {},
    row("th", ["Labelled", "Predicted", "Images"]),
    ...commonest.map((cell) => row("td", [classes[cell[0]], classes[cell[1]], opener(name, cell)])));
}

function fill(details) {
  if (details.querySelector(".matrix table")) return;
  const { cells, mistakes } = gallery.experiments[details.id];
  details.querySelector(".matrix").append(matrix(details.id, cells));
  details.querySelector(".confused").append(confusedPairs(details.id, cells));
  if (!mistakes.length) return;
  details.querySelector(".mistakes").append(
    element("h3", {}, "Confident mistakes"), cards(details.id, mistakes.slice(0, FIRST_MISTAKES)));
}

function reveal(hash) {
  const target = [...document.querySelectorAll(".experiment")].find((one) => `#${one.id}` === hash);
  if (!target) return;
  target.open = true;
  fill(target);
  target.scrollIntoView();
}

// The first column holds names. In the others the largest number comes first, and blanks last.
function sortBy(heading) {
  const column = heading.cellIndex;
  const descending = heading.ariaSort ? heading.ariaSort === "ascending" : column > 0;
  for (const other of heading.parentNode.cells) other.ariaSort = null;
  heading.ariaSort = descending ? "descending" : "ascending";
  const key = (row) => (row.cells[column].dataset.value ?? row.cells[column].textContent).trim();
  const order = (a, b) =>
    column ? parseFloat(a) - parseFloat(b) : a.localeCompare(b, "en", { numeric: true });
  const [body] = heading.closest("table").tBodies;
  const blanks = [...body.rows].filter((row) => !key(row));
  const rows = [...body.rows].filter(key);
  rows.sort((a, b) => (descending ? -1 : 1) * order(key(a), key(b)));
  body.append(...rows, ...blanks);
}

for (const heading of document.querySelectorAll(".sortable th")) {
  heading.replaceChildren(element("button", { onclick: () => sortBy(heading) }, heading.textContent.trim()));
}
for (const details of document.querySelectorAll(".experiment")) {
  details.addEventListener("toggle", () => fill(details));
  if (details.open) fill(details);
}
for (const link of document.links) link.addEventListener("click", () => reveal(link.hash));
for (const { image, suggested } of gallery.suspects) {
  const { source, id, label } = images[image];
  document.querySelector(".suspects").append(picture(source, id,
    element("code", { className: "id" }, id), `Labelled ${classes[label]}. Looks like `, bold(suggested), "."));
}
dialog.addEventListener("click", (event) => event.target === dialog && dialog.close());
addEventListener("hashchange", () => reveal(location.hash));
reveal(location.hash);
