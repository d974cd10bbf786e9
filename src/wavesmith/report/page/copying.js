// Copied rows are code that assembles: no margins, no notes, and each macro once, as what it comes to.

function codeOf(program, first, last) {
  const lines = [];
  for (let row = first; row <= last; row++) {
    const { text, code, depth, isUnfolded } = program.form(row);
    // One line of data holds its later instructions too, and they have no text of their own.
    const isCut = (at) => at < program.rows.length && !program.form(at).text && program.form(at).code;
    if (isUnfolded && first < last) lines.push(text.replace(/^\s*(?:[\w.$]+:\s*)*/, "$&; "));
    else if (code && (depth || !text || isCut(row + 1))) lines.push(/^\s*(?:[\w.$]+:\s*)*/.exec(text || "  ")[0] + code);
    else lines.push(text);
  }
  return `${lines.join("\n")}\n`;
}

function allowCopying(scroller) {
  const { box, layer } = scroller;
  box.addEventListener("keydown", (event) => {
    if (event.key !== "a" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    getSelection().selectAllChildren(box);
  });
  document.addEventListener("copy", (event) => {
    const selection = getSelection(), { program } = view;
    if (!program || document.activeElement.matches("input")) return;
    let ends = [selection.anchorNode, selection.focusNode].map((node) => scroller.indexOf(node));
    if (selection.anchorNode === box) {
      ends = [0, program.rows.length - 1];
    } else if (selection.isCollapsed) {
      if (!box.contains(document.activeElement)) return;
      ends = [view.row, view.row];
    } else if (ends.includes(undefined)) {
      // A drag that has left the listing.
      if (ends.every((end) => end === undefined)) return;
      const touched = [...layer.children].filter((row) => selection.containsNode(row, true));
      ends = [touched[0], touched.at(-1)].map((row) => scroller.indexOf(row));
    } else if (ends[0] === ends[1]) {
      return; // part of one line, which the browser copies well
    } else if (selection.getRangeAt(0).endOffset === 0) {
      ends = [Math.min(...ends), Math.max(...ends) - 1];
    }
    event.clipboardData.setData("text/plain", codeOf(program, Math.min(...ends), Math.max(...ends)));
    event.preventDefault();
  });
}
