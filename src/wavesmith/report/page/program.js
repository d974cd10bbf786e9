// One program: its rows, and the names by which the URL knows them. A position counts instructions, and a row all lines.

const LONGEST_LABEL = 18; // of a file

class Program {
  constructor(heading) {
    const data = read(blocks("program")[heading.index]);
    this.heading = heading;
    this.files = data.files;
    this.fileNames = shortened(data.files, (path) => path.split("/").pop());
    this.fileLabels = shortened(this.fileNames, (name) => (name.length > LONGEST_LABEL ? `\u2026${name.slice(1 - LONGEST_LABEL)}` : name));
    this.forms = data.forms.map(([text, file = 0, line = 0, depth = 0, isUnfolded, code = ""]) => {
      return { text, file, line, depth, isUnfolded, code };
    });
    this.isSource = this.forms.some((form) => form.line);
    this.rows = data.rows;
    this.live = data.live;
    this.branches = new Map(data.branches);
    let address = 0;
    this.addresses = data.steps.map((step) => (address += step));
    this.rowAt = new Int32Array(data.steps.length);
    for (let row = 0, remark = 0; row < this.rows.length; row++) {
      if (data.remarks[remark] === row) remark++;
      else this.rowAt[row - remark] = row;
    }
    const starts = data.kernels.map(([, start]) => start);
    const endOf = (start) => starts[lowerBound(starts, start + 1)] ?? this.live.length;
    this.kernels = new Map(data.kernels.map(([name, start, descriptor]) => [name, { name, start, end: endOf(start), descriptor }]));
    this.countRepeats();
    this.nameFindings(data.findings);
  }

  // A line of a macro has a row for each use.
  countRepeats() {
    const counters = new Map(), keys = this.forms.map(({ file, line }) => line * this.files.length + file);
    this.repeats = new Int32Array(this.rows.length);
    if (!this.isSource) return;
    this.rows.forEach((form, row) => counters.set(keys[form], (this.repeats[row] = (counters.get(keys[form]) ?? 0) + 1)));
  }

  nameFindings(findings) {
    this.findingsByName = new Map();
    for (const finding of findings) {
      finding.row = finding.consumer.row;
      finding.severity = severityOf(finding.rule);
    }
    for (const [name, alike] of groupBy(findings, (one) => `${one.rule}@${this.nameOf(one.row)}`)) {
      alike.forEach((one, at) => this.findingsByName.set((one.name = at ? `${name},${at + 1}` : name), one));
    }
    this.findings = findings.sort((one, other) => one.severity.localeCompare(other.severity) || one.row - other.row);
  }

  form(row) {
    return this.forms[this.rows[row]];
  }

  // Of the row's instruction, or else of the next one.
  positionNear(row) {
    return Math.min(lowerBound(this.rowAt, row), this.rowAt.length - 1);
  }

  position(row) {
    const position = this.positionNear(row);
    return this.rowAt[position] === row ? position : undefined;
  }

  // A label that no line has belongs to the instruction below it.
  standIn(row) {
    return this.form(row).line ? row : this.rowAt[this.positionNear(row)];
  }

  // As a reader sees it: 12, macros.inc:3 or 0x1f00.
  place(row, names = this.fileLabels) {
    const { file, line } = this.form(this.standIn(row));
    if (!line) return `0x${this.addresses[this.positionNear(row)].toString(16)}`;
    return file ? `${names[file]}:${line}` : String(line);
  }

  // As a sentence names it.
  placeInWords(row) {
    return this.place(row).replace(/^\d+$/, "line $&");
  }

  nameOf(row) {
    const repeat = this.repeats[this.standIn(row)];
    return this.place(row, this.fileNames) + (repeat > 1 ? `~${repeat}` : "");
  }

  rowNamed(name) {
    if (/^0x[0-9a-f]+$/i.test(name)) {
      const position = lowerBound(this.addresses, Number(name));
      return this.addresses[position] === Number(name) ? this.rowAt[position] : undefined;
    }
    const [, fileName, line, repeat] = /^(?:(.*):)?([1-9]\d*)(?:~(\d+))?$/s.exec(name) ?? [];
    const file = fileName ? Math.max(this.fileNames.indexOf(fileName), this.files.indexOf(fileName)) : 0;
    const isIt = this.forms.map((form) => form.file === file && form.line === Number(line));
    const wanted = Number(repeat ?? 1);
    const row = this.rows.findIndex((form, at) => isIt[form] && this.repeats[at] === wanted);
    return row < 0 ? undefined : row;
  }

  // The rows of the macros, repetitions and includes that lead to a row, the innermost first.
  usesOf(row) {
    const uses = [];
    for (let at = row - 1, depth = this.form(row).depth; depth && at >= 0; at--) {
      if (this.form(at).depth < depth) {
        uses.push(at);
        depth = this.form(at).depth;
      }
    }
    return uses;
  }
}

// Each that stays distinct.
function shortened(names, shorten) {
  const alike = groupBy(names, shorten);
  return names.map((name) => (alike.get(shorten(name)).length > 1 ? name : shorten(name)));
}
