// What the run found as a whole. The code of a program is read only when it is opened.

const blocks = (kind) => [...document.querySelectorAll(`script.${kind}`)];
const read = (block) => JSON.parse(block.textContent);
const run = read(blocks("run")[0]);
const severityOf = (rule) => run.rules[rule].severity;

// A library has many programs, which its `part` tells apart.
const headings = blocks("heading").map((block, index) => ({ ...read(block), index }));
const headingsByFile = groupBy(headings, (heading) => heading.file);
for (const parts of headingsByFile.values()) {
  parts.forEach((heading, at) => (heading.part = at ? String(at + 1) : undefined));
}

// Pairs of a rule and its findings in these programs: errors first, and then the most frequent.
function countsByRule(chosen) {
  const sums = new Map();
  for (const { counts } of chosen) {
    for (const rule in counts) sums.set(rule, (sums.get(rule) ?? 0) + counts[rule]);
  }
  return inOrder([...sums]);
}

function inOrder(counts) {
  return counts.sort(([one, many], [other, more]) => severityOf(one).localeCompare(severityOf(other)) || more - many);
}

function countsBySeverity(chosen, isShown = () => true) {
  const sums = { error: 0, warning: 0 };
  for (const [rule, count] of countsByRule(chosen)) if (isShown(rule)) sums[severityOf(rule)] += count;
  return sums;
}

function partName({ file, target, kernel, part }) {
  return headingsByFile.get(file).length > 1 ? `part ${part ?? 1}, ${target}${kernel ? `, ${kernel}` : ""}` : target;
}
