// The list of the findings that pass the filters.

const findingList = new Scroller(byId("findings"), 44, (index) => {
  const finding = view.shown[index], times = finding.times > 1 && `, ${figure(finding.times)} times`;
  const place = view.program.placeInWords(finding.row) + (finding.consumer.author ? ` (${finding.consumer.author})` : "");
  const title = element("div", "", element("b", finding.severity, finding.severity), ` ${place} ${finding.rule}`, times);
  const row = link(toFinding(finding), "row", title, element("div", "faint", finding.message));
  row.classList.toggle("chosen", finding === view.finding);
  row.tabIndex = -1;
  return row;
});

onProgram(({ shown, finding }, before) => {
  findingList.reset(shown.length);
  if (shown !== before.shown) findingList.offset = 0;
  if (shown.includes(finding)) findingList.reveal(shown.indexOf(finding));
  else findingList.scrollTo(findingList.offset);
});

byId("findings").onkeydown = (event) => {
  if (event.key === "Enter") byId("detail").focus();
  const index = movedBy(event, view.shown.indexOf(view.finding), view.shown.length, findingList.page);
  if (index !== undefined) go(toFinding(view.shown[index]), { isStep: true });
};
