// Copied rows are code that assembles: no margins, no notes, and each macro once, as what it comes to.

function codeOf(program, first, last) {
  const lines = [];
  // One line of data holds its later instructions too, and they have no text of their own.
  const isCut = (at) => at < program.rows.length && !program.form(at).text && program.form(at).code;
  for (let row = first; row <= last; row++) {
    const { text, code, depth, isUnfolded } = program.form(row);
    if (isUnfolded && first < last) lines.push(text.replace(/^\s*(?:[\w.$]+:\s*)*/, "$&; "));
    else if (code && (depth || !text || isCut(row + 1))) lines.push(/^\s*(?:[\w.$]+:\s*)*/.exec(text || "  ")[0] + code);
    else lines.push(text);
  }
  return `${lines.join("\n")}\n`;
}

// The part of a row's code that lies in a range.
function selectedIn(row, range) {
  const part = new Range();
  part.selectNodeContents(row.querySelector(".text"));
  if (part.compareBoundaryPoints(Range.START_TO_START, range) < 0) part.setStart(range.startContainer, range.startOffset);
  if (part.compareBoundaryPoints(Range.END_TO_END, range) > 0) part.setEnd(range.endContainer, range.endOffset);
  return part.toString();
}

// Nothing where the selection is not the listing's.
function selectedCode(scroller) {
  const selection = getSelection(), { program } = view, { box, layer } = scroller;
  if (selection.anchorNode === box) return codeOf(program, 0, program.rows.length - 1);
  if (selection.isCollapsed) return box.contains(document.activeElement) && codeOf(program, view.row, view.row);
  const range = selection.getRangeAt(0), rows = [...layer.children].filter((row) => range.intersectsNode(row));
  if (!rows.length) return "";
  const [head, tail] = [rows[0], rows.at(-1)].map((row) => selectedIn(row, range));
  if (rows.length === 1) return head;
  return codeOf(program, scroller.indexOf(rows[0]) + !head, scroller.indexOf(rows.at(-1)) - !tail);
}

function allowCopying(scroller) {
  scroller.box.addEventListener("keydown", (event) => {
    if (event.key !== "a" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    getSelection().selectAllChildren(scroller.box);
  });
  document.addEventListener("copy", (event) => {
    const code = view.program && !document.activeElement.matches("input") && selectedCode(scroller);
    if (!code) return;
    event.clipboardData.setData("text/plain", code);
    event.preventDefault();
  });
}
