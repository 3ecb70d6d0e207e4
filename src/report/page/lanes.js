// The host's calls and the GPU's work in lanes, with the stalls marked. It zooms and pans.

const LANES = { height: 32, pieceHeight: 20, shortestRange: 200, mostClickTravel: 4 };

// The range of time on show.
const range = { start: 0, end: 1 };

function laneMargin() {
  return byId('lanes').clientWidth < 560 ? 92 : 132;
}

function xOfTime(time, width, margin) {
  return margin + (time - range.start) / (range.end - range.start) * (width - margin);
}

function timeAtX(x) {
  const width = byId('lanes').clientWidth - laneMargin();
  return range.start + (x - laneMargin()) / width * (range.end - range.start);
}

function laneNames(lane) {
  if (!lane.isStream)
    return [lane.isRest ? 'Other threads' : `Thread ${lane.number}`, 'host'];
  if (lane.isRest)
    return [`${formatCount(lane.number)} more`, 'streams'];
  const traits = [lane.hasRecord && STREAM_KINDS[lane.kind], lane.isUrgent && 'urgent',
    view.detail.devices.length > 1 && `GPU ${lane.device}`];
  return [`Stream ${lane.number}`, present(traits).join(', ')];
}

function laneOf(isStream, number) {
  const lanes = view.detail.lanes.filter((lane) => Boolean(lane.isStream) === isStream);
  return lanes.find((lane) => lane.number === number && !lane.isRest) ??
    lanes.find((lane) => lane.isRest);
}

function pieceName(piece) {
  return piece.name || PIECE_KINDS[piece.kind];
}

function pieceTop(lane) {
  return view.detail.lanes.indexOf(lane) * LANES.height + (LANES.height - LANES.pieceHeight) / 2;
}

function pieceColour(piece, lane, blockerLane) {
  const { stall } = view;
  if (!lane.isStream)
    return 'slate';
  const isDuring = stall && piece.start < stall.end && piece.end > stall.start;
  if (isDuring && lane === blockerLane && piece.name === stall.blocker)
    return 'orange';
  return PIECE_KINDS[piece.kind] === 'kernel' ? 'blue' : 'sky';
}

// Where a stretch of time is drawn, at least a pixel wide.
function spanOnShow(pen, margin, { start, end }) {
  const left = Math.max(Math.floor(xOfTime(start, pen.width, margin)), margin);
  const right = Math.min(Math.floor(xOfTime(end, pen.width, margin)), pen.width);
  return { x: Math.min(left, pen.width - 1), width: Math.max(right - left, 1) };
}

function isOnShow({ start, end }) {
  return end >= range.start && start <= range.end;
}

function drawPieces(pen, margin, lane, top) {
  const blockerLane = view.stall?.blockerStream && laneOf(true, view.stall.blockerStream);
  let last = {};
  for (const piece of lane.pieces.filter(isOnShow)) {
    const { x, width } = spanOnShow(pen, margin, piece);
    const colour = pieceColour(piece, lane, blockerLane);
    if (width === 1 && x === last.x && colour === last.colour)
      continue;
    last = { x, colour };
    const opacity = piece.count === 1 ? 1 : 0.3 + 0.5 * (1 - piece.idle / (piece.length || 1));
    const gap = width > 3 && piece.count === 1 ? 1 : 0;
    pen.box(colour, x, top, width - gap, LANES.pieceHeight, opacity);
    if (piece.count === 1)
      pen.label(bareName(pieceName(piece)), colour, x, top + LANES.pieceHeight / 2, width);
  }
}

function drawStalls(pen, margin, lane, top) {
  for (const stall of view.detail.stalls.filter(isOnShow)) {
    if (stall.isOrdinary || laneOf(false, stall.thread) !== lane)
      continue;
    const { x, width } = spanOnShow(pen, margin, stall);
    const text = `${formatTime(stall.nanoseconds)}: ${report.causeTerms[stall.cause].label}`;
    pen.box('vermilion', x, top, Math.max(width - 1, 2), LANES.pieceHeight);
    pen.label(text, 'vermilion', x, top + LANES.pieceHeight / 2, width);
  }
}

// The awaited kernel is often a sliver, so it gets a ring.
function markAwaitedKernel(pen, margin, stall) {
  const lane = stall.kernelStream && laneOf(true, stall.kernelStream);
  const kernel = lane && lane.pieces.filter((piece) => piece.name === stall.kernel &&
    piece.end >= stall.start && piece.end <= stall.end && piece.count === 1).pop();
  if (!kernel || !isOnShow(kernel))
    return;
  const { x, width } = spanOnShow(pen, margin, kernel);
  pen.outline('ink', x - 2, pieceTop(lane) - 2, width + 4, LANES.pieceHeight + 4);
}

function drawLanes() {
  const { lanes } = view.detail;
  const bottom = lanes.length * LANES.height;
  const margin = laneMargin();
  const pen = beginChart(byId('lanes'), bottom + AXIS_HEIGHT);
  if (view.stall && isOnShow(view.stall)) {
    const { x, width } = spanOnShow(pen, margin, view.stall);
    pen.box('vermilion', x, 0, width, bottom, 0.09);
  }
  lanes.forEach((lane, i) => {
    const y = i * LANES.height;
    const [name, traits] = laneNames(lane);
    pen.box('line', 0, y + LANES.height, pen.width, 1);
    pen.text(name, 0, y + (traits ? 11 : 17), { colour: 'ink', weight: 500, room: margin - 4 });
    pen.text(traits, 0, y + 24, { room: margin - 4 });
    drawPieces(pen, margin, lane, pieceTop(lane));
    drawStalls(pen, margin, lane, pieceTop(lane));
  });
  if (view.stall)
    markAwaitedKernel(pen, margin, view.stall);
  pen.timeAxis(range.start, range.end, margin, bottom);
  const length = range.end - range.start;
  fill('lanes-range', `${formatTime(length)} from ${formatInstant(range.start, length / 100)}. `,
    'Drag to pan; Ctrl and scroll to zoom.');
}

function showRange(start, length) {
  const duration = Math.max(view.process.duration, LANES.shortestRange);
  const shown = clamp(length, LANES.shortestRange, duration);
  range.start = clamp(start, 0, duration - shown);
  range.end = range.start + shown;
  drawLanes();
}

function zoom(factor, pivot = (range.start + range.end) / 2) {
  const length = range.end - range.start;
  const allowed = Math.max(factor, LANES.shortestRange / length);
  showRange(pivot - (pivot - range.start) * allowed, length * allowed);
}

function pan(share) {
  showRange(range.start + share * (range.end - range.start), range.end - range.start);
}

function showLanesLegend() {
  const entries = [['vermilion', 'Stall'], ['slate', 'Call on the host']];
  if (view.process.hasTracing)
    entries.push(['blue', 'Kernel'], ['sky', 'Copy or fill']);
  if (view.process.hasTracing && view.detail.stalls.length > 0)
    entries.push(['orange', 'Blocker of the chosen stall']);
  const ring = make('span.swatch');
  ring.style.border = '2px solid var(--ink)';
  fill('lanes-legend', entries.map(([colour, text]) => make('li', swatch(colour), text)),
    entries.length > 4 && make('li', ring, 'Awaited kernel'));
  fill('lanes-readout', view.process.hasTracing ? 'Point at a piece for its name and length.' :
    'No kernels were traced, so there are no lanes for streams. The caveats say why.');
}

// What lies under the pointer, or within a few pixels of it.
function pointedAt({ offsetX, offsetY }) {
  const lane = view.detail.lanes[Math.floor(offsetY / LANES.height)];
  const time = timeAtX(offsetX);
  const distance = ({ start, end }) => Math.max(start - time, time - end, 0);
  const reach = timeAtX(offsetX + 4) - time;
  const nearest = (spans) => spans.filter((span) => distance(span) <= reach)
    .sort((a, b) => distance(a) - distance(b))[0];
  if (!lane || offsetX < laneMargin())
    return {};
  const stalls = view.detail.stalls.filter((stall) => laneOf(false, stall.thread) === lane);
  return { piece: nearest(lane.pieces), stall: nearest(stalls) };
}

function describePiece({ piece, stall }) {
  byId('lanes').style.cursor = stall ? 'pointer' : '';
  if (!piece)
    return;
  const name = make('span.code', pieceName(piece));
  const when = ` from ${formatInstant(piece.start, (range.end - range.start) / 1000)}`;
  fill('lanes-readout', piece.count === 1 ? [name, `: ${formatTime(piece.length)}`, when] : [
    `${formatCount(piece.count)} merged, busy for ${formatTime(piece.length - piece.idle)} of `,
    formatTime(piece.length), when, '. The longest: ', name]);
}

function listenToDrags(canvas, chooseStall) {
  let drag = null;
  canvas.addEventListener('pointerdown', (event) => {
    canvas.setPointerCapture(event.pointerId);
    drag = { x: event.offsetX, travel: 0 };
    describePiece(pointedAt(event));
  });
  canvas.addEventListener('pointermove', (event) => {
    if (!drag || !canvas.hasPointerCapture(event.pointerId)) {
      describePiece(pointedAt(event));
      return;
    }
    pan((drag.x - event.offsetX) / (canvas.clientWidth - laneMargin()));
    drag = { x: event.offsetX, travel: drag.travel + Math.abs(drag.x - event.offsetX) };
  });
  canvas.addEventListener('pointerup', (event) => {
    const { stall } = pointedAt(event);
    if (stall && drag?.travel <= LANES.mostClickTravel)
      chooseStall(stall);
    drag = null;
  });
}

function listenToLanes(chooseStall) {
  const canvas = byId('lanes');
  const [zoomIn, zoomOut] = [() => zoom(0.5), () => zoom(2)];
  const showAll = () => showRange(0, Infinity);
  listenToDrags(canvas, chooseStall);
  // A plain wheel is left to scroll the page. A pinch on a touchpad comes with the Ctrl key.
  canvas.addEventListener('wheel', (event) => {
    if (event.ctrlKey || event.metaKey)
      zoom(Math.exp(clamp(event.deltaY, -40, 40) / 100), timeAtX(event.offsetX));
    else if (Math.abs(event.deltaX) > Math.abs(event.deltaY))
      pan(event.deltaX / canvas.clientWidth);
    else
      return;
    event.preventDefault();
  }, { passive: false });
  const actions = { ArrowLeft: () => pan(-0.2), ArrowRight: () => pan(0.2), ArrowUp: zoomIn,
    ArrowDown: zoomOut, '+': zoomIn, '=': zoomIn, '-': zoomOut, 0: showAll };
  onKeys(canvas, actions, (action) => action());
  byId('zoom-in').addEventListener('click', zoomIn);
  byId('zoom-out').addEventListener('click', zoomOut);
  byId('zoom-all').addEventListener('click', showAll);
}
