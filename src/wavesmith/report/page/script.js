// Users' text reaches the page through textContent only. Only the rows in view exist, so a long listing stays quick.
"use strict";

const LINE_HEIGHT = 20, FINDING_HEIGHT = 44, GUTTER = 92, LANES = 10, LANE_WIDTH = 8;
const byId = (id) => document.getElementById(id);
const blocks = (kind) => [...document.querySelectorAll(`script.${kind}`)];
const read = (block) => JSON.parse(block.textContent);
const run = read(blocks("run")[0]);
const profiled = new Map(run.profile?.rows.map(([address, ...cells]) => [address, cells]));
const hiddenRules = new Set();
let program, shown = [], selected = null, byConsumer = new Map(), entries = new Map();

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

function place(position) {
  const number = program.places[position];
  return program.sources.length ? String(number) : `0x${number.toString(16)}`;
}

// Fills a scrolling box with the rows that are in view, and gives their range.
function drawRows(box, count, height, makeRow) {
  const rows = box.firstElementChild;
  rows.style.height = `${count * height}px`;
  const first = Math.floor(box.scrollTop / height);
  const end = Math.min(count, first + Math.ceil(box.clientHeight / height) + 1);
  rows.replaceChildren();
  for (let index = first; index < end; index++) {
    const row = makeRow(index);
    row.style.top = `${index * height}px`;
    rows.append(row);
  }
  return [first, end];
}

function findingRow(index) {
  const finding = shown[index];
  const title = element("div", finding.severity, `${place(finding.consumer)}  ${finding.rule}`);
  const row = element("div", finding === selected ? "row selected" : "row", title, element("div", "", finding.message));
  row.onclick = () => select(finding);
  return row;
}

// The figures of a launch go between the place and the code, and a collision after the code.
function addProfile(row, cells = []) {
  const { headings } = run.profile, collision = cells[headings.length];
  const figure = (title, at) => Object.assign(element("span", "figure", cells[at] ?? ""), { title });
  row.firstChild.after(...headings.map(figure));
  if (collision) row.append(element("span", "warning", collision));
}

function listingRow(position) {
  const text = program.texts[program.instructions[position]];
  const source = program.texts[program.sources[position]] ?? text;
  const row = element("div", "row", element("span", "place", place(position)), element("span", "", source));
  if (run.profile) addProfile(row, profiled.get(program.addresses[position] ?? program.places[position]));
  if (/\\|^\.|\[[^\]]*[A-Za-z_]/.test(source.split(/;|\/\//)[0]) && source !== text) {
    row.append(element("span", "aside", `=> ${text}`));
  }
  if (entries.has(position)) row.append(element("span", "entry", `start of ${entries.get(position)}`));
  const findings = byConsumer.get(position) ?? [];
  for (const [rule, severity] of new Map(findings.map((one) => [one.rule, one.severity]))) {
    row.append(element("span", severity, rule));
  }
  if (findings.length) {
    row.classList.add("marked");
    row.onclick = () => select(findings[(findings.indexOf(selected) + 1) % findings.length], false);
  }
  if (selected && [selected.consumer, selected.producer].includes(position)) row.classList.add("selected");
  return row;
}

function drawArrows(first, end) {
  const svg = byId("arrows"), laneEnds = Array(LANES).fill(-1);
  svg.style.top = `${first * LINE_HEIGHT}px`;
  svg.style.height = `${(end - first) * LINE_HEIGHT}px`;
  svg.replaceChildren();
  const y = (position) => (Math.min(Math.max(position, first - 1), end) - first + 0.5) * LINE_HEIGHT;
  const isInView = (position) => first <= position && position < end;
  for (const finding of shown) {
    const { producer, consumer } = finding;
    if (producer === null || !(isInView(producer) || isInView(consumer))) continue;
    const free = laneEnds.findIndex((last) => last < Math.min(producer, consumer));
    const lane = free < 0 ? LANES - 1 : free;
    laneEnds[lane] = Math.max(laneEnds[lane], producer, consumer);
    const path = document.createElementNS(svg.namespaceURI, "path");
    const turn = GUTTER - 12 - lane * LANE_WIDTH;
    path.setAttribute("d", `M${GUTTER} ${y(producer) + 3}H${turn}V${y(consumer) - 2}H${GUTTER}m-5 -4l5 4l-5 4`);
    path.setAttribute("class", finding === selected ? `${finding.severity} selected` : finding.severity);
    svg.append(path);
  }
}

function drawPlot(first, end) {
  const canvas = byId("plot"), context = canvas.getContext("2d"), count = program.live.length;
  const width = (canvas.width = canvas.clientWidth * devicePixelRatio);
  const height = (canvas.height = canvas.clientHeight * devicePixelRatio);
  const colour = (name) => getComputedStyle(canvas).getPropertyValue(`--${name}`);
  const x = (position) => Math.floor((position * width) / count);
  const columns = Array(width).fill(0), tick = height / 10;
  program.live.forEach((live, position) => {
    for (let at = x(position); at < Math.max(x(position + 1), x(position) + 1); at++) {
      columns[at] = Math.max(columns[at], live);
    }
  });
  const peak = Math.max(0, ...columns);
  byId("caption").textContent = `Live vector registers along the code: at most ${peak}. Marks are findings. Click to go there.`;
  context.fillStyle = colour("plot");
  columns.forEach((live, at) => context.fillRect(at, height - tick - 2, 1, (-(height - tick - 2) * live) / (peak || 1)));
  for (const severity of ["warning", "error"]) {
    context.fillStyle = colour(severity);
    const marks = new Set(shown.filter((one) => one.severity === severity).map((one) => x(one.consumer + 0.5)));
    for (const at of marks) context.fillRect(at - 1, height - tick, 3, tick);
  }
  context.fillStyle = colour("line");
  if (end - first < count) context.fillRect(x(first), 0, Math.max(x(end) - x(first), 3), height);
}

function drawFindings() {
  drawRows(byId("findings"), shown.length, FINDING_HEIGHT, findingRow);
}

function drawListing() {
  const [first, end] = drawRows(byId("listing"), program.instructions.length, LINE_HEIGHT, listingRow);
  drawArrows(first, end);
  drawPlot(first, end);
}

function goTo(position) {
  const listing = byId("listing");
  listing.firstElementChild.style.height = `${program.instructions.length * LINE_HEIGHT}px`;
  listing.scrollTop = position * LINE_HEIGHT - listing.clientHeight / 2;
}

function select(finding, scroll = true) {
  selected = finding;
  const detail = byId("detail");
  if (finding) {
    detail.replaceChildren(element("b", finding.severity, `${finding.severity}[${finding.rule}]`), `: ${finding.message}`);
    if (finding.producer !== null) {
      const text = program.texts[program.instructions[finding.producer]];
      detail.append(`\nafter ${place(finding.producer)}: ${text}`);
    }
    detail.append(...finding.remarks.map((remark) => `\n${remark}`));
    if (scroll) goTo(finding.consumer);
  } else {
    detail.replaceChildren(program.findings.length ? "The filters hide every finding." : "No findings in this code.");
  }
  drawFindings();
  drawListing();
}

function applyFilters() {
  shown = program.findings.filter((finding) => !hiddenRules.has(finding.rule));
  shown.sort((one, other) => (one.severity > other.severity) - (one.severity < other.severity));
  byConsumer = new Map(shown.map((finding) => [finding.consumer, []]));
  for (const finding of shown) byConsumer.get(finding.consumer).push(finding);
  select(shown.includes(selected) ? selected : (shown[0] ?? null), !shown.includes(selected));
}

function filter(rule, { severity, count }) {
  const box = Object.assign(document.createElement("input"), { type: "checkbox", checked: !hiddenRules.has(rule) });
  box.onchange = () => {
    box.checked ? hiddenRules.delete(rule) : hiddenRules.add(rule);
    applyFilters();
  };
  const label = element("label", "", box, element("span", severity, ` ${rule}`), ` ${count.toLocaleString("en")}`);
  label.title = run.rules[rule];
  return label;
}

function openProgram(index) {
  program = read(blocks("program")[index]);
  entries = new Map(program.entries);
  const rules = new Map();
  for (const { rule, severity } of program.findings) rules.set(rule, { severity, count: 1 + (rules.get(rule)?.count ?? 0) });
  const order = ([rule, { severity }]) => severity + rule;
  const sorted = [...rules].sort((one, other) => (order(one) < order(other) ? -1 : 1));
  byId("filters").replaceChildren(...sorted.map(([rule, totals]) => filter(rule, totals)));
  byId("findings").scrollTop = byId("listing").scrollTop = 0;
  applyFilters();
}

function stepThroughFindings(event) {
  const index = shown.indexOf(selected) + ({ ArrowDown: 1, ArrowUp: -1 }[event.key] ?? NaN);
  if (!shown[index]) return;
  event.preventDefault();
  byId("findings").scrollTop = index * FINDING_HEIGHT - byId("findings").clientHeight / 2;
  select(shown[index]);
}

function start() {
  const headings = blocks("heading").map(read), programs = byId("programs");
  byId("summary").textContent = run.summary;
  if (run.profile) {
    const columns = run.profile.headings.map((heading) => element("span", "figure", heading));
    const titles = element("div", "titles", element("span", "place"), ...columns);
    byId("listing").before(element("div", "totals", run.profile.summary.join(" ")), titles);
  }
  if (!headings.length) return;
  for (const { file, target, errors, all } of headings) {
    programs.add(new Option(`${file} (${target}), errors: ${errors}, warnings: ${all - errors}`));
  }
  programs.selectedIndex = Math.max(headings.findIndex((heading) => heading.errors), 0);
  programs.onchange = () => openProgram(programs.selectedIndex);
  byId("findings").onscroll = drawFindings;
  byId("findings").onkeydown = stepThroughFindings;
  byId("listing").onscroll = drawListing;
  byId("plot").onclick = (event) => goTo((event.offsetX / event.target.clientWidth) * program.live.length);
  window.onresize = () => select(selected, false);
  openProgram(programs.selectedIndex);
}

start();
