// The URL holds all that the reader has chosen. Controls only change it, and every part draws the view that it gives.

const KEYS = ["file", "part", "kernel", "rule", "hide", "finding", "line"];
const viewers = []; // each is called with the new view and the one before
let view = { state: {} };

function addressOf(state) {
  const spelt = (value) => encodeURIComponent(value).replace(/%(2F|3A|40|2C)/g, decodeURIComponent);
  return `#${KEYS.filter((key) => state[key]).map((key) => `${key}=${spelt(state[key])}`).join("&") || "overview"}`;
}

function link(state, className, ...children) {
  return Object.assign(element("a", className, ...children), { href: addressOf(state), draggable: false });
}

// The states that lead somewhere from the present view.
const toOverview = () => ({ rule: view.state.rule, hide: view.state.hide });
const toProgram = ({ file, part }) => ({ ...toOverview(), file, part });
const toFinding = (finding) => ({ ...view.state, finding: finding.name, line: undefined });

function toRow(row) {
  const { program, kernel, state } = view, position = program.position(row);
  const leavesKernel = kernel && (position < kernel.start || position >= kernel.end);
  return { ...state, kernel: leavesKernel ? undefined : state.kernel, line: program.nameOf(row) };
}

// Its words may have a file's name in short, so its title has the whole path.
function placeLink(row, className = "", words = view.program.placeInWords(row)) {
  const { program } = view, { file, line } = program.form(row);
  const made = link(toRow(row), className, element("bdi", "", words));
  if (line) made.title = `${program.files[file]}:${line}`;
  return made;
}

// Steps by key replace the entry in the history, so that Back undoes them all at once.
function go(state, { isStep = false } = {}) {
  const address = addressOf(state);
  history[isStep || address === location.hash ? "replaceState" : "pushState"](null, "", address);
  show(state);
}

function stateIn(address) {
  if (address.length > 1) return Object.fromEntries(new URLSearchParams(address.slice(1)));
  return headings.length === 1 && !run.omissions.length ? { file: headings[0].file } : {};
}

function viewOf(state) {
  const hidden = new Set(state.hide?.split(","));
  const isShown = (rule) => (state.rule ? rule === state.rule : !hidden.has(rule));
  const heading = headingsByFile.get(state.file)?.[(state.part ?? 1) - 1];
  if (!heading) return { state, isShown, missing: state.file };
  const program = view.program?.heading === heading ? view.program : new Program(heading);
  const kernel = program.kernels.get(state.kernel);
  const isSame = program === view.program && ["kernel", "rule", "hide"].every((key) => state[key] === view.state[key]);
  const inKernel = isSame ? view.inKernel : program.findings.filter((one) => !kernel || one.kernel === kernel.name);
  const shown = isSame ? view.shown : inKernel.filter((one) => isShown(one.rule));
  const byRow = isSame ? view.byRow : groupBy(shown, (one) => one.row);
  const named = program.findingsByName.get(state.finding), line = state.line && program.rowNamed(state.line);
  const finding = named ?? (state.finding || state.line || kernel ? undefined : shown[0]);
  const row = line ?? finding?.row ?? (kernel && program.rowAt[kernel.start]) ?? 0;
  const missing = (!named && state.finding) || (line === undefined && state.line) || (!kernel && state.kernel);
  return { state: { ...state, finding: finding?.name }, isShown, program, kernel, inKernel, shown, byRow, finding, row, missing };
}

function show(state) {
  const before = view;
  view = viewOf(Object.fromEntries(Object.entries(state).filter(([, value]) => value)));
  byId("overview").hidden = Boolean(view.program);
  byId("code").hidden = !view.program;
  for (const viewer of viewers) viewer(view, before);
}

// For the parts that draw a program.
function onProgram(viewer) {
  viewers.push((now, before) => now.program && viewer(now, before));
}

function followLinks() {
  window.addEventListener("popstate", () => show(stateIn(location.hash)));
  document.addEventListener("click", (event) => {
    const anchor = event.target.closest("a");
    if (!anchor || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    const home = anchor.closest("[tabindex='0'], #detail");
    go(stateIn(anchor.hash));
    if (!anchor.isConnected) home?.focus({ preventScroll: true });
  });
}
