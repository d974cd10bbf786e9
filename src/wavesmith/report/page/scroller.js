// A scrolling list in which only the rows in view exist.

// Browsers cap the height of an element, and lower the cap as the display's scale grows.
// A longer list keeps its own offset, of which the scroll bar shows a proportion.
const TALLEST = 4_000_000;

class Scroller {
  constructor(box, rowHeight, makeRow, onDraw = () => {}) {
    Object.assign(this, { box, rowHeight, makeRow, onDraw, count: 0, offset: 0, barAt: 0, made: new Map() });
    this.layer = element("div", "layer");
    this.track = element("div", "track", this.layer);
    box.append(this.track);
    box.addEventListener("scroll", () => {
      if (box.scrollTop !== this.barAt) this.offset = (this.barAt = box.scrollTop) * this.ratio;
      this.draw();
    });
    box.addEventListener("wheel", (event) => this.turnWheel(event), { passive: false });
    new ResizeObserver(() => box.clientHeight && this.scrollTo(this.offset)).observe(box);
  }

  get lastOffset() {
    return Math.max(this.count * this.rowHeight - this.box.clientHeight, 0);
  }

  get ratio() {
    return this.count * this.rowHeight > TALLEST ? this.lastOffset / (TALLEST - this.box.clientHeight) : 1;
  }

  get page() {
    return Math.max(Math.floor(this.box.clientHeight / this.rowHeight) - 1, 1);
  }

  // Left to the browser, a turn would skip rows in a long list.
  turnWheel(event) {
    if (this.ratio === 1 || event.ctrlKey || event.shiftKey) return;
    event.preventDefault();
    const unit = [1, this.rowHeight, this.box.clientHeight][event.deltaMode];
    this.box.scrollLeft += event.deltaX * unit;
    this.scrollTo(this.offset + event.deltaY * unit);
  }

  // Makes every row anew.
  reset(count) {
    this.count = count;
    this.track.style.height = `${Math.min(count * this.rowHeight, TALLEST)}px`;
    this.made.clear();
    this.layer.replaceChildren();
  }

  scrollTo(offset) {
    this.offset = clamp(offset, 0, this.lastOffset);
    this.box.scrollTop = this.offset / this.ratio;
    this.barAt = this.box.scrollTop;
    this.draw();
  }

  // A row in view stays where it is, one just outside comes to the edge, and any other to the middle.
  // The edge lies `context` rows inside the box.
  reveal(index, context = 0) {
    const top = index * this.rowHeight, room = this.box.clientHeight - this.rowHeight;
    const border = Math.min(context * this.rowHeight, room / 2);
    const nearest = clamp(this.offset, top - room + border, top - border);
    this.scrollTo(Math.abs(nearest - this.offset) <= this.rowHeight ? nearest : top - room / 2);
  }

  indexOf(node) {
    return [...this.made].find(([, row]) => row.contains(node))?.[0];
  }

  draw() {
    const { made, rowHeight } = this, height = this.box.clientHeight;
    this.offset = Math.min(this.offset, this.lastOffset);
    const first = Math.floor(this.offset / rowHeight);
    const end = Math.min(this.count, Math.ceil((this.offset + height) / rowHeight));
    // The ends of a selection stay, so that it can reach over more than one screen.
    const { anchorNode, focusNode } = getSelection();
    for (const [index, row] of made) {
      if ((index >= first && index < end) || row.contains(anchorNode) || row.contains(focusNode)) continue;
      row.remove();
      made.delete(index);
    }
    for (let index = first; index < end; index++) if (!made.has(index)) made.set(index, this.makeRow(index));
    let next = null;
    for (const [index, row] of [...made].sort(([one], [other]) => other - one)) {
      row.style.top = `${clamp(index * rowHeight - this.offset, -2 * rowHeight, height + rowHeight)}px`;
      if (!row.isConnected) this.layer.insertBefore(row, next);
      next = row;
    }
    this.layer.style.height = `${Math.min(height, this.count * rowHeight)}px`;
    this.onDraw(first, end);
  }
}
