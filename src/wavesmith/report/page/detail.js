// The chosen finding in full: the fix, and a link to each line that plays a part in it.

const LONGEST_QUOTE = 200, MOST_USES = 8;
const isOnKernel = (rule) => rule.startsWith("kernel/");

function stop(role, { row, note, author }) {
  const { text, code } = view.program.form(row), written = text.trim().replace(/\s+/g, " ").slice(0, LONGEST_QUOTE);
  const quote = element("code", "", [written, code].filter(Boolean).join("  => "));
  const notes = element("span", "faint", [note, author && `from ${author}`].filter(Boolean).join(", "));
  const cells = [role, placeLink(row), element("span", "", quote, " ", notes)];
  return element("tr", "", ...cells.map((cell) => element("td", "", cell)));
}

function stopWithUses(role, end) {
  const uses = view.program.usesOf(end.row);
  // A deep recursion shows only its two ends.
  if (uses.length > MOST_USES) uses.splice(MOST_USES / 2, uses.length - MOST_USES);
  return [stop(role, end), ...uses.map((row) => stop(element("span", "faint use", "inside"), { row }))];
}

// A remedy names its line without a file, and a link says both. For a descriptor, the rule says what to change.
function fixFor({ remedy, rule, row }) {
  if (!remedy) return isOnKernel(rule) && element("p", "remedy", element("b", "", "Advice: "), run.rules[rule].explanation);
  const [, before, after] = /^(change |.* (?:before|after) )(?:line \d+|0x[0-9a-f]+)(.*)$/.exec(remedy) ?? [];
  const words = before ? [before, placeLink(row), after] : [remedy];
  return element("p", "remedy", element("b", "", "Fix: "), ...words);
}

function described(finding) {
  const { severity, rule, message, producer, consumer, path = [], evidence = [] } = finding;
  const { kernels } = view.program, descriptor = isOnKernel(rule) && kernels.get(finding.kernel)?.descriptor;
  const stops = [
    ...(producer ? stopWithUses("Producer", producer) : []),
    ...path.map((branch) => stop("Through", branch)),
    ...stopWithUses(producer ? "Consumer" : "At", consumer),
    ...(descriptor && descriptor !== finding.row ? [stop("Descriptor", { row: descriptor })] : []),
  ];
  const others = view.byRow.get(finding.row)?.filter((one) => one !== finding) ?? [];
  const siblings = others.flatMap((one) => [" ", link(toFinding(one), one.severity, `${one.severity}[${one.rule}]`)]);
  const about = element("details", "", element("summary", "", "About this rule"), element("pre", "", run.rules[rule].page));
  return [
    element("p", "", link(toFinding(finding), `title ${severity}`, `${severity}[${rule}]`), `: ${message}`),
    fixFor(finding),
    fill(element("table"), stops),
    ...evidence.map((line) => element("p", "", line)),
    kernels.size > 1 && finding.kernel && element("p", "faint", `In ${finding.kernel}`),
    others.length && fill(element("p"), ["Also on this line:", ...siblings]),
    about,
  ].filter(Boolean);
}

onProgram(({ finding, shown, inKernel }, before) => {
  const absence = inKernel.length ? "The filters hide every finding." : "No findings in this code.";
  fill(byId("detail"), finding ? described(finding) : [shown.length ? "No finding is chosen." : absence]);
  if (finding !== before.finding) byId("detail").scrollTop = 0;
});
