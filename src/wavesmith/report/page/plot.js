// Live vector registers along the code, with marks for findings. It is laid out in proportions, so no scale upsets it.

const MOST_COLUMNS = 1000, MARK_WIDTH = 10;
const plotted = () => view.kernel ?? { start: 0, end: view.program.live.length };

// The position with the most live registers, and the first of equals.
function highest(start, end) {
  const { live } = view.program;
  let best = start;
  for (let at = start; at < end; at++) if (live[at] > live[best]) best = at;
  return best;
}

function shareOf(row) {
  const { start, end } = plotted();
  return clamp((view.program.positionNear(row) - start) / (end - start), 0, 1 - 1 / (end - start));
}

let peak;

function drawCurve() {
  const { live } = view.program, { start, end } = plotted(), columns = Math.min(end - start, MOST_COLUMNS);
  const edge = (column) => start + Math.floor((column * (end - start)) / columns);
  peak = highest(start, end);
  const top = live[peak] || 1;
  const steps = Array.from({ length: columns }, (_, at) => `V${top - live[highest(edge(at), edge(at + 1))]}h1`);
  byId("curve").setAttribute("d", `M0 ${top}${steps.join("")}V${top}z`);
  byId("curve").parentNode.setAttribute("viewBox", `0 0 ${columns} ${top}`);
  byId("scale").replaceChildren(element("span", "", String(live[peak])), element("span", "", "0"));
}

function drawPeak() {
  const { program } = view, row = program.rowAt[peak], words = `at most ${program.live[peak]}, at ${program.placeInWords(row)}`;
  const pin = Object.assign(link(toRow(row), "pin", "\u25bc"), { title: `Peak: ${words}`, tabIndex: -1 });
  pin.style.left = `${100 * (shareOf(row) + 0.5 / (plotted().end - plotted().start))}%`;
  byId("plot").querySelector(".pin")?.remove();
  byId("plot").append(pin);
  byId("caption").replaceChildren("Live vector registers along the code: ", link(toRow(row), "", words));
}

// Marks never overlap: findings that would share a spot share a mark, and each click on it gives the next.
function drawMarks(severity) {
  const lane = byId(`${severity}-marks`), slots = Math.max(Math.floor(lane.clientWidth / MARK_WIDTH), 1);
  const { start, end } = plotted(), hadFocus = lane.contains(document.activeElement);
  const slotOf = (one) => Math.floor((shareOf(one.row) + 0.5 / (end - start)) * slots);
  const groups = [...groupBy(view.shown.filter((one) => one.severity === severity), slotOf)];
  const current = Math.max(groups.findIndex(([, group]) => group.includes(view.finding)), 0);
  fill(lane, groups.map(([slot, group], index) => {
    const at = group.indexOf(view.finding), next = group[(at + 1) % group.length];
    const mark = link(toFinding(next), `mark ${severity}${at < 0 ? "" : " current"}`);
    const more = group.length > 1 ? `, one of ${figure(group.length)} here` : "";
    mark.title = mark.ariaLabel = `${severity} ${next.rule} at ${view.program.placeInWords(next.row)}${more}`;
    mark.style.left = `${(100 * slot) / slots}%`;
    mark.tabIndex = index === current ? 0 : -1;
    return mark;
  }));
  if (hadFocus) lane.children[current]?.focus({ preventScroll: true });
}

function drawInView(first, end) {
  const { style } = byId("in-view"), left = shareOf(first);
  style.left = `${100 * left}%`;
  style.width = `${100 * (shareOf(end - 1) - left + 1 / (plotted().end - plotted().start))}%`;
}

const SEVERITIES = ["error", "warning"];

onProgram(({ program, kernel, row }, before) => {
  if (program !== before.program || kernel !== before.kernel) drawCurve();
  drawPeak();
  SEVERITIES.forEach(drawMarks);
  const position = program.positionNear(row), ariaValueText = `${program.live[position]} live at ${program.place(row)}`;
  Object.assign(byId("plot"), { ariaValueMin: 0, ariaValueMax: program.live.length - 1, ariaValueNow: position, ariaValueText });
});

new ResizeObserver(() => view.program && SEVERITIES.forEach(drawMarks)).observe(byId("plot"));

// A pixel may stand for many instructions, so a click takes the highest under the pointer.
byId("plot").onclick = (event) => {
  if (event.target.closest("a")) return;
  const { left, width } = byId("plot").getBoundingClientRect(), { start, end } = plotted();
  const at = (x) => clamp(start + Math.floor(((x - left) / width) * (end - start)), start, end - 1);
  go(toRow(view.program.rowAt[highest(at(event.clientX - 1), at(event.clientX + 1) + 1)]));
};

const SIDEWAYS = { ArrowLeft: -1, ArrowRight: 1, Home: -Infinity, End: Infinity };

byId("plot").onkeydown = (event) => {
  const { program, row } = view, { start, end } = plotted();
  if (event.key === "Enter") go(toRow(program.rowAt[peak]));
  if (event.altKey || !(event.key in SIDEWAYS)) return;
  event.preventDefault();
  const position = program.positionNear(row) + SIDEWAYS[event.key] * Math.ceil((end - start) / 100);
  go(toRow(program.rowAt[clamp(position, start, end - 1)]), { isStep: true });
};

for (const severity of SEVERITIES) {
  byId(`${severity}-marks`).onkeydown = (event) => {
    if (event.altKey || !(event.key in SIDEWAYS)) return;
    event.preventDefault();
    const own = view.shown.filter((one) => one.severity === severity);
    go(toFinding(own[clamp(own.indexOf(view.finding) + SIDEWAYS[event.key], 0, own.length - 1)]), { isStep: true });
  };
}
