// The rows of a device's memory over time, stacked, on which the reader chooses a moment.

const TIMELINE = { left: 56, top: 22, height: 236 };

// The first rows come from the program's allocations, which a context can dwarf.
const ALLOCATION_ROWS = 4;

function shownRows(rows) {
  const isFiltered = byId('allocations-only').getAttribute('aria-pressed') === 'true';
  return isFiltered ? rows.slice(0, ALLOCATION_ROWS) : rows;
}

// A round number of bytes, such that at most five of them reach `most`.
function byteStep(most) {
  const unit = 1024 ** Math.floor(Math.log2(Math.max(most / 5, 1)) / 10);
  return unit * [1, 2, 5, 10, 20, 50, 100, 200, 512, 1024].find((step) => 5 * step * unit >= most);
}

// A negative row is not drawn, but takes its bytes off the top.
function stackedHeight(rows, count) {
  return Math.max(0, Math.min(sum(rows.slice(0, count)), sum(rows)));
}

function drawRows(pen, points, xOf, yOf) {
  const { context } = pen;
  for (let row = shownRows(ROW_COLOURS).length - 1; row >= 0; row--) {
    context.beginPath();
    points.forEach((point, i) => {
      const left = Math.floor(xOf(point.time));
      const next = i + 1 < points.length ? Math.floor(xOf(points[i + 1].time)) : pen.width;
      const top = Math.round(yOf(stackedHeight(shownRows(point.rows), row + 1)));
      context.rect(left, top, Math.max(next - left, 1), yOf(0) - top);
    });
    context.fillStyle = pen.value(ROW_COLOURS[row]);
    context.fill();
  }
}

function drawMarks(pen, xOf, yOf) {
  const { device, moment } = view;
  const peak = shownRows(device.rows);
  const x = Math.floor(xOf(device.peakTime)) + 0.5;
  const y = yOf(stackedHeight(peak, Infinity));
  pen.box('card', Math.floor(xOf(moment)) - 1, TIMELINE.top, 3, yOf(0) - TIMELINE.top, 0.6);
  pen.box('ink', Math.floor(xOf(moment)), TIMELINE.top - 4, 1, yOf(0) - TIMELINE.top + 8);
  pen.dot('ink', x, y, 3.5);
  const text = `Peak: ${formatBytes(sum(peak))} at ${formatInstant(device.peakTime)}`;
  const style = { colour: 'ink', weight: 600 };
  const width = pen.measure(text, style);
  pen.text(text, clamp(x - width / 2, TIMELINE.left, pen.width - width - 4), 8, style);
}

function drawTimeline() {
  const { device, process, moment } = view;
  const canvas = byId('timeline');
  const pen = beginChart(canvas, TIMELINE.height);
  const bottom = TIMELINE.height - AXIS_HEIGHT;
  const duration = Math.max(process.duration, 1);
  const most = 1.04 * Math.max(1, ...device.points.map((point) => sum(shownRows(point.rows))));
  const xOf = (time) => TIMELINE.left + time / duration * (pen.width - TIMELINE.left - 1);
  const yOf = (bytes) => bottom - bytes / most * (bottom - TIMELINE.top);
  const step = byteStep(most);
  for (let bytes = 0; bytes <= most; bytes += step) {
    pen.box('line', TIMELINE.left, Math.round(yOf(bytes)), pen.width, 1);
    pen.text(formatBytes(bytes), TIMELINE.left - 7, yOf(bytes), { align: 'right' });
  }
  drawRows(pen, device.points, xOf, yOf);
  pen.timeAxis(0, duration, TIMELINE.left, bottom);
  drawMarks(pen, xOf, yOf);

  canvas.setAttribute('aria-valuemax', duration);
  canvas.setAttribute('aria-valuenow', moment);
  canvas.setAttribute('aria-valuetext',
    `${formatInstant(moment)}: ${formatBytes(sum(rowsAt(device, moment)))} in use`);
}

function listenToTimeline(choose) {
  const canvas = byId('timeline');
  const chooseTime = (time) => choose(Math.round(clamp(time, 0, view.process.duration)));
  const follow = (event) => chooseTime(view.process.duration * (event.offsetX - TIMELINE.left) /
    (canvas.clientWidth - TIMELINE.left - 1));
  canvas.addEventListener('pointerdown', (event) => {
    canvas.setPointerCapture(event.pointerId);
    follow(event);
  });
  canvas.addEventListener('pointermove', (event) => {
    if (canvas.hasPointerCapture(event.pointerId))
      follow(event);
  });
  const percents = { ArrowLeft: -1, ArrowRight: 1, ArrowDown: -0.1, ArrowUp: 0.1, PageDown: -10,
    PageUp: 10, Home: -100, End: 100 };
  onKeys(canvas, percents,
    (percent) => chooseTime(view.moment + view.process.duration * percent / 100));
  byId('allocations-only').addEventListener('click', ({ target }) => {
    target.setAttribute('aria-pressed', target.getAttribute('aria-pressed') !== 'true');
    drawTimeline();
  });
  byId('to-peak').addEventListener('click', () => choose(view.device.peakTime));
}
