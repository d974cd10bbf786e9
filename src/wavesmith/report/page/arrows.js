// An arrow in the listing's margin from the producer to the consumer of each finding in view.

const GUTTER = 46, LANES = 6, LANE_WIDTH = 6;

function drawArrows({ box, offset, rowHeight }, first, end) {
  const svg = byId("arrows"), laneEnds = Array(LANES).fill(-1), paths = new Map();
  svg.style.top = `${box.offsetTop}px`;
  svg.style.height = `${box.clientHeight}px`;
  svg.style.visibility = box.scrollLeft ? "hidden" : "";
  const y = (row) => (clamp(row, first - 1, end) + 0.5) * rowHeight - offset;
  const isInView = (row) => first <= row && row < end;
  for (const finding of view.shown) {
    const from = finding.producer?.row, to = finding.row, isChosen = finding === view.finding;
    if (from === undefined) continue;
    const passes = isChosen && Math.min(from, to) < first && Math.max(from, to) >= end;
    if (!(isInView(from) || isInView(to) || passes)) continue;
    const free = laneEnds.findIndex((last) => last < Math.min(from, to));
    const lane = free < 0 ? LANES - 1 : free;
    laneEnds[lane] = Math.max(laneEnds[lane], from, to);
    const shape = `M${GUTTER} ${y(from) + 3}H${GUTTER - 12 - lane * LANE_WIDTH}V${y(to) - 2}H${GUTTER}m-5 -4l5 4l-5 4`;
    if (isChosen || !paths.has(shape)) paths.set(shape, isChosen ? `${finding.severity} chosen` : finding.severity);
  }
  fill(svg, [...paths].map(([shape, className]) => {
    const path = document.createElementNS(svg.namespaceURI, "path");
    path.setAttribute("d", shape);
    path.setAttribute("class", className);
    return path;
  }));
}
