// What the three canvases share.

const AXIS_HEIGHT = 22;

// Clears a canvas, and returns a pen that counts in the page's pixels.
function beginChart(canvas, height) {
  const width = canvas.clientWidth;
  const scale = window.devicePixelRatio;
  canvas.style.height = `${height}px`;
  canvas.width = Math.round(width * scale);
  canvas.height = Math.round(height * scale);
  const context = canvas.getContext('2d');
  context.scale(scale, scale);
  context.textBaseline = 'middle';
  return new Pen(context, width, height);
}

class Pen {
  constructor(context, width, height) {
    Object.assign(this, { context, width, height });
    this.style = getComputedStyle(document.documentElement);
    this.values = new Map();
  }

  value(name) {
    if (!this.values.has(name))
      this.values.set(name, this.style.getPropertyValue(`--${name}`));
    return this.values.get(name);
  }

  box(colour, x, y, width, height, opacity = 1) {
    this.context.globalAlpha = opacity;
    this.context.fillStyle = this.value(colour);
    this.context.fillRect(x, y, width, height);
    this.context.globalAlpha = 1;
  }

  outline(colour, x, y, width, height) {
    this.context.strokeStyle = this.value(colour);
    this.context.lineWidth = 2;
    this.context.strokeRect(x, y, width, height);
  }

  dot(colour, x, y, radius) {
    this.context.fillStyle = this.value(colour);
    this.context.beginPath();
    this.context.arc(x, y, radius, 0, 2 * Math.PI);
    this.context.fill();
  }

  // Sets the style's font, and returns the width of the text in it.
  measure(text, { weight = 400, font = 'sans' }) {
    this.context.font = `${weight} 11px ${this.value(font)}`;
    return this.context.measureText(text).width;
  }

  // Text that needs more than `room` is cut. `colour` may also be a plain one, such as "#fff".
  text(text, x, y, style = {}) {
    const { colour = 'muted', align = 'left', room = Infinity } = style;
    const { context } = this;
    context.fillStyle = colour.startsWith('#') ? colour : this.value(colour);
    context.textAlign = align;
    const width = this.measure(text, style);
    const kept = Math.floor(text.length * room / width) - 2;
    if (width <= room)
      context.fillText(text, x, y);
    else if (kept >= 3)
      context.fillText(`${text.slice(0, kept)}…`, x, y, room);
  }

  // A label inside a box, in whichever of black and white reads better on its colour.
  label(text, colour, x, y, width) {
    const ink = { blue: '#ffffff', slate: 'ink', mist: 'ink' }[colour] ?? '#0b1216';
    if (width > 36)
      this.text(text, x + 5, y + 0.5, { colour: ink, room: width - 10, weight: 500, font: 'mono' });
  }

  // Labels the times from `start` to `end`, which lie between `left` and the right edge.
  timeAxis(start, end, left, top) {
    const least = Math.max(1, (end - start) * 72 / Math.max(this.width - left, 1));
    const power = 10 ** Math.floor(Math.log10(least));
    const step = power * [1, 2, 5, 10].find((factor) => power * factor >= least);
    const first = Math.ceil(start / step);
    for (let i = 0; i <= (end - first * step) / step; i++) {
      const time = (first + i) * step;
      const x = Math.round(left + (time - start) / (end - start) * (this.width - left));
      this.box('mist', x, top, 1, 4);
      if (x < this.width - 30)
        this.text(formatInstant(time, step), x, top + 13, { align: 'center' });
    }
  }
}

// Calls `act` with the value of a key in `keys`, and keeps such a key from scrolling the page.
function onKeys(element, keys, act) {
  element.addEventListener('keydown', (event) => {
    if (!(event.key in keys) || event.ctrlKey || event.metaKey || event.altKey)
      return;
    event.preventDefault();
    act(keys[event.key], event);
  });
}
