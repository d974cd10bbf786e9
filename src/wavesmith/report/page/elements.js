// Small tools. Users' text reaches the page only as text nodes and as the values of attributes.

const byId = (id) => document.getElementById(id);
const clamp = (number, least, most) => Math.max(least, Math.min(number, most));
const figure = (number) => number.toLocaleString("en");
const counted = (number, noun) => `${figure(number)} ${noun}${number === 1 ? "" : "s"}`;

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children.filter(Boolean));
  return made;
}

// A call takes only so many arguments, and these lists can be longer.
function fill(parent, children) {
  parent.replaceChildren();
  for (const child of children) parent.append(child);
  return parent;
}

// The index of the first of the ascending numbers that is at least `value`.
function lowerBound(numbers, value) {
  let low = 0, high = numbers.length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (numbers[middle] < value) low = middle + 1;
    else high = middle;
  }
  return low;
}

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (groups.has(key)) groups.get(key).push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

// Where a key leads from `index` in a list, or undefined if it is no key for moving.
function movedBy(event, index, count, page) {
  if (event.altKey || event.shiftKey || !count) return undefined;
  const steps = { ArrowDown: 1, ArrowUp: -1, PageDown: page, PageUp: -page, Home: -Infinity, End: Infinity };
  if (!(event.key in steps)) return undefined;
  event.preventDefault();
  return clamp(index + steps[event.key], 0, count - 1);
}
