// Search of the whole listing. The browser's own would see only the rows in view.

// A register is found in the ranges that hold it too, and v1 is not found in v10.
function matcherFor(query) {
  const [, file, number] = /^([vsa])(\d+)$/.exec(query) ?? [];
  if (!file) return (text) => text.includes(query);
  const operands = new RegExp(String.raw`\b${file}(?:(\d+)\b|\[(\d+)(?::(\d+))?\])`, "g");
  const holds = ([, only, first = only, last = first]) => Number(first) <= number && number <= Number(last);
  return (text) => [...text.matchAll(operands)].some(holds);
}

let searched = {};

function matchesOf(program, typed) {
  if (searched.program === program && searched.typed === typed) return searched.rows;
  const plain = (text) => text.toLowerCase().replace(/\s+/g, " "), matches = matcherFor(plain(typed));
  const isMatch = program.forms.map(({ text, code }) => matches(plain(`${text} ${code}`)));
  const named = program.rowNamed(typed), rows = [];
  program.rows.forEach((form, row) => {
    if ((isMatch[form] || row === named) && rows.at(-1) !== program.standIn(row)) rows.push(program.standIn(row));
  });
  searched = { program, typed, rows, named };
  return rows;
}

// A direction of 0 stays on a line that still matches, as one types.
function find(direction) {
  const { program, row } = view, typed = byId("search").value.trim(), rows = typed ? matchesOf(program, typed) : [];
  if (!rows.length) return void (byId("hits").value = typed && "No match");
  const from = direction === 0 ? (searched.named ?? row) : row;
  const index = (lowerBound(rows, from + (direction > 0)) - (direction < 0) + rows.length) % rows.length;
  go(toRow(rows[index]), { isStep: byId("hits").value !== "" });
  byId("hits").value = `${figure(index + 1)} of ${figure(rows.length)}`;
}

byId("search").oninput = () => find(0);
byId("previous").onclick = () => find(-1);
byId("finder").onsubmit = (event) => {
  event.preventDefault();
  find(1);
};
byId("search").onkeydown = (event) => {
  if (event.key === "Escape") byId("listing").focus();
  else if (event.key === "Enter" && event.shiftKey) find(-1);
  else return;
  event.preventDefault();
};

document.addEventListener("keydown", (event) => {
  const isCall = event.ctrlKey || event.metaKey ? event.key === "f" : event.key === "/";
  if (!view.program || !isCall || event.target.matches("#search, select")) return;
  event.preventDefault();
  byId("search").focus();
  byId("search").select();
});

onProgram(({ program }, before) => program !== before.program && (byId("hits").value = ""));
