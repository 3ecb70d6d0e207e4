// Zooms and pans the lanes, and says what the reader points at.

// In nanoseconds.
const SHORTEST_RANGE = 200;

// In pixels: how far a click may move, and by how much the pointer may miss.
const POINTER_SLACK = 4;

function timeAtX(x) {
  const width = byId('lanes').clientWidth - laneMargin();
  return range.start + (x - laneMargin()) / width * rangeLength();
}

function showRange(start, length) {
  const duration = Math.max(view.process.duration, SHORTEST_RANGE);
  const shown = clamp(length, SHORTEST_RANGE, duration);
  range.start = clamp(start, 0, duration - shown);
  range.end = range.start + shown;
  drawLanes();
}

function zoom(factor, pivot = (range.start + range.end) / 2) {
  const length = rangeLength();
  const allowed = Math.max(factor, SHORTEST_RANGE / length);
  showRange(pivot - (pivot - range.start) * allowed, length * allowed);
}

function pan(share) {
  showRange(range.start + share * rangeLength(), rangeLength());
}

// What lies under the pointer, or close to it.
function pointedAt({ offsetX, offsetY }) {
  const lane = view.detail.lanes[Math.floor(offsetY / LANES.height)];
  const time = timeAtX(offsetX);
  const distance = ({ start, end }) => Math.max(start - time, time - end, 0);
  const reach = timeAtX(offsetX + POINTER_SLACK) - time;
  const nearest = (stretches) => stretches.filter((stretch) => distance(stretch) <= reach)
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
  const when = ` from ${formatInstant(piece.start, rangeLength() / 1000)}`;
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
    if (stall && drag?.travel <= POINTER_SLACK)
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
