
const $ = (id) => document.getElementById(id);
const data = JSON.parse($("data").textContent);
const tabs = [...$("tabs").children];
const pickers = [...document.querySelectorAll("[data-column]")];
const pageSize = Math.max(10, Math.min(100, Math.floor(4000 / data.columns.length)));
const view = { op: ["changed", "added", "deleted"].find((op) => data.totals[op]) ?? "changed", column: null, found: [], shown: 0 };
// In a table with more columns than this, changed cells would be out of sight.
const narrow = 8;
const labels = { added: "came", deleted: "went" };

const value = (...nodes) => element("span", "value", ...nodes);
const cell = (...nodes) => element("td", "", value(...nodes));
const listing = () => view.op === "changed" && data.detailed && !$("whole").checked;
const numbered = (key) => key.omitted || key.rows?.some((row) => row.n > 1 || row.op !== key.op);

function heading(text, scope) {
  return Object.assign(element("th", "", text), { scope });
}

function spanning(td, columns) {
  return Object.assign(td, { colSpan: columns });
}

// A row that came lacks the columns that were removed, and one that went those that were added.
function has(row, column) {
  return row.op === "deleted" || !data.detailed && column.inOld ? column.inOld : column.inNew || row.op === "changed";
}

// The lines of a row in the list of changed cells.
function listed(row, label) {
  if (row.op === "changed") {
    return Object.entries(row.was ?? {}).map(([i, was]) =>
      element("tr", "", ...label(), cell(...visible(data.columns[i].name)), ...difference(was, row.cells[i]).map((e) => cell(e))));
  }
  const fields = data.columns.flatMap((column, i) => column.key || row.cells[i] === null ? [] :
    [element("span", "field", element("span", "faint", ...visible(column.name), " "), ...plain(row.cells[i])), " "]);
  return [element("tr", row.op, ...label(), spanning(element("td", "", ...fields), 3))];
}

// The line of a row in the table of whole rows.
function whole(row, label, key) {
  const cells = data.columns.flatMap((column, i) => {
    if (column.key) return [];
    if (!row.was || !(i in row.was)) return [has(row, column) ? cell(...plain(row.cells[i])) : cell()];
    return [element("td", "edited", ...difference(row.was[i], row.cells[i]).map((e) => value(e)))];
  });
  return [element("tr", row.op === key.op ? "" : row.op, ...label(), ...cells)];
}

function drawKey(key) {
  const width = $("rows").tHead.rows[0].cells.length - key.key.length;
  const lines = (key.rows ?? []).flatMap((row) => {
    const text = row.op === key.op ? comma(row.n) : `${comma(row.n)} ${labels[row.op]}`;
    return (listing() ? listed : whole)(row, () => view.numbered ? [element("td", "label", text)] : [], key);
  });
  if (key.omitted || !lines.length) {
    const note = key.omitted ? `and ${count(key.omitted, "more row")}` : "";
    lines.push(element("tr", "", ...(width ? [spanning(element("td", "label", note), width)] : [])));
  }
  lines[0].prepend(...key.key.map((part) => Object.assign(heading(value(...plain(part)), "rowgroup"), { rowSpan: lines.length })));
  return element("tbody", "", ...lines);
}

function drawMore() {
  const next = view.found.slice(view.shown, view.shown + pageSize);
  $("rows").append(...next.map(drawKey));
  view.shown += next.length;
  $("more").hidden = view.shown === view.found.length;
  $("more").textContent = `Show more (${comma(view.found.length - view.shown)} left)`;
}

function matches(key, words) {
  if (view.column !== null && !key.rows?.some((row) => row.was && view.column in row.was)) return false;
  if (!words.length) return true;
  key.text ??= [key.key, ...(key.rows ?? []).flatMap((row) => [row.cells, Object.values(row.was ?? {})])].flat().join("\n").toLowerCase();
  return words.every((word) => key.text.includes(word));
}

function status(sampled, filtered) {
  const total = data.totals[view.op], keys = count(total, `${view.op} key`);
  let text = sampled < total ? `This page holds a sample of ${comma(sampled)} of the ${keys}, spread evenly over the key order.` :
    total ? `This page holds ${total === 1 ? "the" : "all"} ${keys}.` : `No key was ${view.op}.`;
  if (filtered && total) text += ` Matching${sampled < total ? " in the sample" : ""}: ${comma(view.found.length)}.`;
  return text;
}

function draw() {
  const words = $("search").value.toLowerCase().split(/\s+/).filter(Boolean);
  const filtered = words.length > 0 || view.column !== null;
  for (const tab of tabs) {
    const op = tab.dataset.op, keys = data.keys.filter((key) => key.op === op), found = keys.filter((key) => matches(key, words));
    tab.setAttribute("aria-pressed", op === view.op);
    tab.lastChild.textContent = words.length ? `${comma(found.length)} found` : comma(data.totals[op]);
    if (op !== view.op) continue;
    Object.assign(view, { found, shown: 0, numbered: keys.some(numbered), bare: !keys.some((key) => key.rows) });
    $("status").textContent = status(keys.length, filtered);
  }
  for (const picker of pickers) picker.setAttribute("aria-pressed", picker.dataset.column === view.column);
  $("filter").hidden = view.column === null;
  if (view.column !== null) $("filter").textContent = `Changed in ${data.columns[view.column].name} ×`;
  $("whole-label").hidden = view.op !== "changed" || !data.detailed;

  const named = (column) => column.name + (!data.detailed || column.inOld === column.inNew ? "" : column.inNew ? " (added)" : " (removed)");
  const rest = listing() ? ["Column", "Old", "New"] : view.bare ? [] : data.columns.filter((column) => !column.key).map(named);
  const names = [...data.keyNames, ...(view.numbered ? ["Row"] : []), ...rest];
  $("rows").replaceChildren(element("thead", "", element("tr", "", ...names.map((name) => heading(name, "col")))));
  $("rows").parentNode.hidden = !view.found.length;
  drawMore();
}

function choose(op, column) {
  Object.assign(view, { op, column });
  draw();
}

for (const e of document.querySelectorAll("[data-example]")) e.append(...example(data.columns[e.dataset.example].example));
for (const e of document.querySelectorAll("[data-cause]")) e.append(...example(data.causes[e.dataset.cause]));
for (const tab of tabs) tab.addEventListener("click", () => choose(tab.dataset.op, null));
for (const picker of pickers) {
  picker.addEventListener("click", () => {
    choose("changed", picker.dataset.column === view.column ? null : picker.dataset.column);
    $("browser").scrollIntoView({ block: "nearest" });
  });
}
$("filter").addEventListener("click", () => choose(view.op, null));
$("search").addEventListener("input", draw);
$("whole").addEventListener("change", draw);
$("more").addEventListener("click", drawMore);
$("whole").checked = data.columns.length <= narrow;
draw();
