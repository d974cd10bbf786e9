// The header, the choice of file and kernel, and the filters by rule.

function drawHeader({ program, finding, missing }) {
  byId("summary").textContent = run.summary;
  byId("navigation").replaceChildren(program ? link(toOverview(), "", "Overview") : "Overview");
  document.title = [finding?.name, program?.heading.file, "wavesmith report"].filter(Boolean).join(" - ");
  const unchecked = new Set(run.omissions.filter(([, kind]) => kind !== "skipped").map(([file]) => file));
  const notices = [
    missing && `This report has no ${missing}. `,
    unchecked.has(program?.heading.file) && "This file was checked only in part. ",
    unchecked.size && link({}, "error", `${counted(unchecked.size, "file")} could not be checked in full.`),
  ].filter(Boolean);
  fill(byId("notice"), notices).hidden = !notices.length;
}

function drawChoices({ program, kernel }, before) {
  const programs = byId("programs"), kernels = byId("kernels");
  if (!programs.length) {
    fill(programs, headings.map((heading) => {
      const { error, warning } = countsBySeverity([heading]);
      return new Option(`${heading.file} (${partName(heading)}): ${counted(error, "error")}, ${counted(warning, "warning")}`);
    }));
  }
  if (program !== before.program) {
    const byKernel = groupBy(program.findings, (one) => one.kernel);
    const option = (name) => new Option(`${name}: ${counted(byKernel.get(name)?.length ?? 0, "finding")}`, name);
    fill(kernels, [new Option("all the code", ""), ...[...program.kernels.keys()].map(option)]);
  }
  programs.selectedIndex = program.heading.index;
  kernels.value = kernel?.name ?? "";
}

function drawFilters({ inKernel, shown, state, isShown }, before) {
  if (shown === before.shown) return;
  const counts = inOrder([...groupBy(inKernel, (one) => one.rule)].map(([rule, all]) => [rule, all.length]));
  const unfiltered = { file: state.file, part: state.part, kernel: state.kernel };
  const focused = document.activeElement.name;
  const filters = counts.map(([rule, count]) => {
    const box = Object.assign(element("input"), { type: "checkbox", name: rule, checked: isShown(rule) });
    const isHidden = (other) => (other === rule ? !box.checked : !isShown(other));
    box.onchange = () => {
      const place = view.finding && isHidden(view.finding.rule) ? unfiltered : view.state;
      go({ ...place, rule: undefined, hide: Object.keys(run.rules).filter(isHidden).join(",") });
    };
    const label = element("label", "", box, element("span", severityOf(rule), severityOf(rule)), ` ${rule}`);
    label.title = run.rules[rule].summary;
    return element("div", "filter", label, figure(count), link({ ...unfiltered, rule }, "", "only"));
  });
  const all = (state.rule || state.hide) && link(unfiltered, "", "Show all");
  const total = element("div", "", `${figure(shown.length)} of ${counted(inKernel.length, "finding")} `, all);
  fill(byId("filters"), [total, ...filters]);
  [...byId("filters").querySelectorAll("input")].find((box) => box.name === focused)?.focus();
}

viewers.push(drawHeader);
onProgram(drawChoices);
onProgram(drawFilters);
byId("programs").onchange = ({ target }) => go(toProgram(headings[target.selectedIndex]));
byId("kernels").onchange = ({ target }) => go({ ...toProgram(view.program.heading), kernel: target.value });
