"use strict";
// Users' text reaches the page only as text nodes.

function element(tag, className, ...children) {
  const e = document.createElement(tag);
  if (className) e.className = className;
  e.append(...children);
  return e;
}

const sign = (text) => element("span", "sign", text);
const comma = (n) => n.toLocaleString("en");
const count = (n, noun) => `${comma(n)} ${noun}${n === 1 ? "" : "s"}`;

// Spells out what cannot be seen: control and formatting characters and, on
// request, spaces.
function visible(text, spaces) {
  const hidden = spaces ? /([\p{Cc}\p{Cf}\p{Z}])/u : /((?! )[\p{Cc}\p{Cf}\p{Z}])/u;
  const escapes = { " ": "·", "\t": "\\t", "\n": "\\n", "\r": "\\r" };
  return text.split(hidden).map((part, i) =>
    i % 2 ? sign(escapes[part] ?? `\\u{${part.codePointAt(0).toString(16)}}`) : part);
}

function plain(cell) {
  if (cell === null) return [sign("NULL")];
  return cell === "" ? [sign("empty")] : visible(cell);
}

// Returns the old and the new cell, with the part that differs marked.
function difference(before, after) {
  if (!before || !after) return [element("del", "", ...plain(before)), element("ins", "", ...plain(after))];
  const a = [...before], b = [...after], shorter = Math.min(a.length, b.length);
  let head = 0, tail = 0;
  while (head < shorter && a[head] === b[head]) head++;
  while (tail < shorter - head && a.at(-1 - tail) === b.at(-1 - tail)) tail++;
  return [["del", a], ["ins", b]].map(([tag, letters]) => {
    const end = letters.length - tail, middle = letters.slice(head, end).join("");
    return element(tag, "",
      ...visible(letters.slice(0, head).join("")),
      element("mark", "", ...visible(middle, middle !== middle.trim())),
      ...visible(letters.slice(end).join("")));
  });
}

function example([before, after]) {
  const [del, ins] = difference(before, after);
  return [del, " → ", ins];
}
