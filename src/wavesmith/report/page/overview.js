// The first screen: what could not be checked, and the counts by rule and by file.

const OMISSIONS = { failed: "could not be checked", unread: "has code that was not checked", skipped: "skipped" };

function table(id, titles, rows) {
  const cell = (tag) => (value, at) =>
    element(tag, titles[at].startsWith("#") ? "number" : "", typeof value === "number" ? figure(value) : value);
  const head = element("tr", "", ...titles.map((title) => title.replace("#", "")).map(cell("th")));
  const body = fill(element("tbody"), rows.map((cells) => element("tr", "", ...cells.map(cell("td")))));
  return Object.assign(element("table", "", element("thead", "", head), body), { id });
}

function omissionTable(id, omissions) {
  const rows = omissions.map(([file, kind, reasons]) => [
    file,
    element("span", kind === "skipped" ? "" : "error", OMISSIONS[kind]),
    element("div", "reasons", reasons.join("\n")),
  ]);
  return table(id, ["File", "State", "Reason"], rows);
}

function ruleTable() {
  const rows = countsByRule(headings).map(([rule, count]) => [
    link({ rule }, rule === view.state.rule ? "chosen" : "", rule),
    element("span", severityOf(rule), severityOf(rule)),
    count,
    [...headingsByFile.values()].filter((parts) => parts.some((part) => rule in part.counts)).length,
    run.rules[rule].summary,
  ]);
  return table("by-rule", ["Rule", "Severity", "#Findings", "#Files", "Meaning"], rows);
}

function fileTable(isNarrowed) {
  const incomplete = new Set(run.omissions.map(([file]) => file));
  const worstFirst = (one, other) => other.error - one.error || other.warning - one.warning;
  const withCounts = (parts) => ({ parts, ...countsBySeverity(parts, view.isShown) });
  const files = [...headingsByFile.values()].map(withCounts).filter((one) => !isNarrowed || one.error + one.warning);
  const rows = files.sort(worstFirst).map(({ parts, error, warning }) => {
    const ranked = parts.map((part) => withCounts([part])).sort(worstFirst), [worst] = ranked[0].parts;
    const others = ranked.filter((one) => parts.length > 1 && one.error + one.warning).map((one) => {
      const counts = `: ${counted(one.error, "error")}, ${counted(one.warning, "warning")}`;
      return element("div", "", link(toProgram(one.parts[0]), "", partName(one.parts[0])), counts);
    });
    const caveat = incomplete.has(worst.file) && element("span", "error", " (checked only in part)");
    const list = others.length && fill(element("details"), [element("summary", "", counted(parts.length, "part")), ...others]);
    const targets = [...new Set(parts.map((part) => part.target))].join(", ");
    return [element("div", "", link(toProgram(worst), "", worst.file), caveat, list), targets, error, warning];
  });
  return table("by-file", ["File", "Target", "#Errors", "#Warnings"], rows);
}

viewers.push(({ program, state }, before) => {
  if (program) return;
  const { true: skipped, false: unchecked } = Object.fromEntries(groupBy(run.omissions, ([, kind]) => kind === "skipped"));
  const narrowing = state.rule ? `with ${state.rule}` : state.hide && `with findings other than ${state.hide.replaceAll(",", ", ")}`;
  const files = element("h2", "", narrowing ? `Files ${narrowing} ` : "Files", narrowing && link({}, "", "Show all"));
  fill(byId("overview"), [
    ...(unchecked ? [element("h2", "", "Not checked"), omissionTable("unchecked", unchecked)] : []),
    ...(Object.keys(run.rules).length ? [element("h2", "", "Rules"), ruleTable()] : []),
    ...(headings.length ? [files, fileTable(narrowing)] : [element("p", "", "Nothing was checked.")]),
    ...(skipped ? [element("h2", "", "Skipped"), omissionTable("skipped", skipped)] : []),
  ]);
  if (narrowing && !before.program) {
    files.scrollIntoView({ block: "center" });
    files.querySelector("a").focus({ preventScroll: true });
  }
});
