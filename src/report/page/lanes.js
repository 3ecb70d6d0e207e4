// Draws the host's calls and the GPU's work in lanes, with the stalls marked.

const LANES = { height: 32, pieceHeight: 20 };

// The range of time on show. Only lanes_input.js changes it.
const range = { start: 0, end: 1 };

function rangeLength() {
  return range.end - range.start;
}

function laneMargin() {
  return byId('lanes').clientWidth < 560 ? 92 : 132;
}

function xOfTime(time, width, margin) {
  return margin + (time - range.start) / rangeLength() * (width - margin);
}

function laneNames(lane) {
  if (!lane.isStream)
    return [lane.isRest ? 'Other threads' : `Thread ${lane.number}`, 'host'];
  if (lane.isRest)
    return [`${formatCount(lane.number)} more`, 'streams'];
  const traits = [lane.hasRecord && STREAM_KINDS[lane.kind], lane.isUrgent && 'urgent',
    hasSeveralDevices() && `GPU ${lane.device}`];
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
function boxOnShow(pen, margin, { start, end }) {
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
    const { x, width } = boxOnShow(pen, margin, piece);
    const colour = pieceColour(piece, lane, blockerLane);
    if (width === 1 && x === last.x && colour === last.colour)
      continue;
    last = { x, colour };
    const opacity = piece.count === 1 ? 1 : 0.3 + 0.5 * (1 - piece.idle / (piece.length || 1));
    const seam = width > 3 && piece.count === 1 ? 1 : 0;
    pen.box(colour, x, top, width - seam, LANES.pieceHeight, opacity);
    if (piece.count === 1)
      pen.label(bareName(pieceName(piece)), colour, x, top + LANES.pieceHeight / 2, width);
  }
}

function drawStalls(pen, margin, lane, top) {
  for (const stall of view.detail.stalls.filter(isOnShow)) {
    if (stall.isOrdinary || laneOf(false, stall.thread) !== lane)
      continue;
    const { x, width } = boxOnShow(pen, margin, stall);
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
  const { x, width } = boxOnShow(pen, margin, kernel);
  pen.outline('ink', x - 2, pieceTop(lane) - 2, width + 4, LANES.pieceHeight + 4);
}

function drawLanes() {
  const { lanes } = view.detail;
  const bottom = lanes.length * LANES.height;
  const margin = laneMargin();
  const pen = beginChart(byId('lanes'), bottom + AXIS_HEIGHT);
  if (view.stall && isOnShow(view.stall)) {
    const { x, width } = boxOnShow(pen, margin, view.stall);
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
  const length = rangeLength();
  fill('lanes-range', `${formatTime(length)} from ${formatInstant(range.start, length / 100)}. `,
    'Drag to pan; Ctrl and scroll to zoom.');
}

function showLanesLegend() {
  const { hasTracing } = view.process;
  const entry = (colour, text) => make('li', swatch(colour), text);
  fill('lanes-legend', entry('vermilion', 'Stall'), entry('slate', 'Call on the host'),
    hasTracing && [entry('blue', 'Kernel'), entry('sky', 'Copy or fill')],
    hasTracing && view.detail.stalls.length > 0 && [
      entry('orange', 'Blocker of the chosen stall'),
      make('li', make('span.swatch.ring'), 'Awaited kernel')]);
  fill('lanes-readout', hasTracing ? 'Point at a piece for its name and length.' :
    'No kernels were traced, so there are no lanes for streams. The caveats say why.');
}
