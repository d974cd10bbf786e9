// The code, with places, live registers and a launch's figures in its margin, and findings and branches as links.

const LONGEST_LINE = 500, DEEPEST_INDENT = 8; // what is cut off still copies
const profiled = new Map(run.profile?.rows.map(([address, ...cells]) => [address, cells]));
const HEADINGS = run.profile?.headings ?? [];
// The code needs the room, so an empty column is left out and a title wraps.
const FIGURES = HEADINGS.flatMap((title, at) => {
  const widest = run.profile.rows.reduce((most, row) => Math.max(most, row[at + 1].length), 0);
  return widest ? [{ at, width: Math.max(widest, ...title.split(" ").map((word) => word.length)) }] : [];
});

function figureCells(texts) {
  return FIGURES.map(({ at, width }) => {
    const cell = element("span", "figure", texts[at]);
    cell.style.width = `${width}ch`;
    return cell;
  });
}

// After the one that is chosen, so that a line with several findings gives each in turn.
function nextFindingOn(row) {
  const findings = view.byRow.get(row) ?? [];
  return findings[(findings.indexOf(view.finding) + 1) % findings.length];
}

function notesOn(row, collision) {
  const { program, finding } = view, { text, code } = program.form(row), destination = program.branches.get(row);
  const byRule = groupBy(view.byRow.get(row) ?? [], (one) => one.rule);
  return [
    code && text && element("span", "faint", `=> ${code}`),
    destination !== undefined && placeLink(destination, "", `to ${program.place(destination)}`),
    ...[...byRule].map(([rule, [one]]) => link(toFinding(one), one.severity, rule)),
    finding?.producer?.row === row && link(toFinding(finding), "", `producer for ${program.place(finding.row)}`),
    collision && element("span", "warning", collision),
  ];
}

function listingRow(row) {
  const { program, finding } = view, { text, code, line, depth } = program.form(row), position = program.position(row);
  const cells = profiled.get(program.addresses[position]) ?? [], worst = view.byRow.get(row)?.[0];
  const isRemark = position === undefined, isLabel = isRemark && /^\s*[^\s;]+:(\s|$)/.test(text);
  const margin = element(
    "span",
    "margin",
    line || !isRemark ? placeLink(row, "place", program.place(row)) : element("span", "place"),
    element("span", "live", !isRemark && String(program.live[position])),
    ...figureCells(cells),
    worst ? link(toFinding(nextFindingOn(row)), `flag ${worst.severity}`, worst.severity) : element("span", "flag"),
  );
  const shown = text.length > LONGEST_LINE ? `${text.slice(0, LONGEST_LINE)}...` : text || (code && `  ${code}`);
  const body = element("span", `text${isLabel ? " label" : isRemark ? " faint" : ""}`, shown);
  body.style.marginLeft = `${2 * Math.min(depth, DEEPEST_INDENT)}ch`;
  const made = element("div", "row", margin, body, element("span", "notes", ...notesOn(row, cells[HEADINGS.length])));
  made.classList.toggle("marked", Boolean(worst));
  made.classList.toggle("chosen", row === finding?.row || row === finding?.producer?.row);
  made.classList.toggle("current", row === view.row);
  for (const anchor of made.querySelectorAll("a")) anchor.tabIndex = -1;
  return made;
}

const listing = new Scroller(byId("listing"), 20, listingRow, (first, end) => {
  if (!view.program) return;
  drawArrows(listing, first, end);
  drawInView(first, end);
  byId("titles").scrollLeft = byId("listing").scrollLeft;
});

function drawTitles(program) {
  const widthOf = ({ file, line }) => String(line).length + (file ? program.fileLabels[file].length + 1 : 0);
  const longest = program.forms.reduce((most, form) => Math.max(most, widthOf(form)), 4);
  const width = program.isSource ? longest : Math.max(program.place(program.rows.length - 1).length, 7);
  byId("source").style.setProperty("--place", `${width}ch`);
  const titles = [element("span", "place", program.isSource ? "line" : "address"), element("span", "live", "live")];
  byId("titles").replaceChildren(element("span", "margin", ...titles, ...figureCells(HEADINGS)));
}

onProgram(({ program, row, state, shown, finding }, before) => {
  if (program !== before.program) drawTitles(program);
  // Making the rows anew would lose the caret, from which a double click or a click with Shift selects.
  if (shown !== before.shown || finding !== before.finding) listing.reset(program.rows.length);
  for (const [index, made] of listing.made) made.classList.toggle("current", index === row);
  listing.reveal(row, state.line ? 0 : 4);
  // In a narrow window the listing may be below the edge.
  if (state.line) listing.made.get(row)?.firstChild.scrollIntoView({ block: "nearest" });
});

byId("listing").onclick = (event) => {
  const row = listing.indexOf(event.target);
  if (row === undefined || event.target.closest("a") || !getSelection().isCollapsed) return;
  if (view.byRow.has(row) && view.finding?.row !== row) go(toFinding(nextFindingOn(row)));
  else go(toRow(row), { isStep: Boolean(view.state.line) });
};

byId("listing").onkeydown = (event) => {
  const { program, row } = view;
  if (event.key === "Enter") {
    if (view.byRow.has(row)) go(toFinding(nextFindingOn(row)));
    else if (program.branches.has(row)) go(toRow(program.branches.get(row)));
  }
  let next = movedBy(event, row, program.rows.length, listing.page);
  if (next === undefined) return;
  while (next < row && next > 0 && program.standIn(next) !== next) next--;
  go(toRow(program.standIn(next)), { isStep: true });
};

allowCopying(listing);
if (run.profile) Object.assign(byId("totals"), { hidden: false, textContent: run.profile.summary.join(" ") });
