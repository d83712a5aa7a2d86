// Painting the few kinds of Plotly trace that scenes are made of. Plotly itself would take seconds to load.

const decoded = new WeakMap()

/** Returns the numbers in a list or in one of Plotly's base64 arrays. */
export function numbers(values = []) {
  if (!values.bdata) return values
  if (!decoded.has(values)) {
    const text = atob(values.bdata)
    const bytes = new Uint8Array(text.length)
    for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at)
    decoded.set(values, new Float32Array(bytes.buffer))
  }
  return decoded.get(values)
}

/** Returns the 256 colours of a scale, four bytes each. */
function palette(scale) {
  if (!decoded.has(scale)) {
    const pen = new OffscreenCanvas(256, 1).getContext("2d")
    pen.fillStyle = pen.createLinearGradient(0, 0, 256, 0)
    for (const [place, colour] of scale) pen.fillStyle.addColorStop(place, colour)
    pen.fillRect(0, 0, 256, 1)
    decoded.set(scale, pen.getImageData(0, 0, 256, 1).data)
  }
  return decoded.get(scale)
}

function colourAt(scale, share) {
  const at = 4 * Math.round(255 * (share || 0))
  return palette(scale).subarray(at, at + 4)
}

function markers(pen, trace, { x, y, zoom, ink, shows }) {
  const { color, colorscale, size, opacity = 1, symbol } = trace.marker
  const [xs, ys, shades] = [trace.x, trace.y, colorscale && color].map(numbers)
  const [low, high] = [Math.min(...shades), Math.max(...shades)]
  const radius = (zoom * size) / 2
  pen.globalAlpha = opacity
  if (!colorscale) pen.fillStyle = color === "ink" ? ink : color
  for (let at = 0; at < xs.length; at++) {
    if (shows && !shows(x(xs[at]), y(ys[at]))) continue
    if (colorscale) pen.fillStyle = pen.strokeStyle = `rgb(${colourAt(colorscale, (shades[at] - low) / (high - low)).slice(0, 3)})`
    pen.beginPath()
    pen.arc(x(xs[at]), y(ys[at]), radius, 0, 2 * Math.PI)
    if (symbol === "circle-open") pen.stroke()
    else pen.fill()
  }
}

/** Writes a text with an edge in the colour of the paper, which keeps it readable over the points. */
export function caption(pen, text, left, top, size, { ink, paper }) {
  Object.assign(pen, { font: `600 ${size}px "Source Sans", sans-serif`, textAlign: "center", lineWidth: 3, lineJoin: "round", globalAlpha: 1 })
  Object.assign(pen, { fillStyle: ink, strokeStyle: paper })
  pen.strokeText(text, left, top)
  pen.fillText(text, left, top)
}

/** Writes each point's text above it. */
function texts(pen, trace, place) {
  const [xs, ys] = [trace.x, trace.y].map(numbers)
  const lift = Math.max(8, place.height / 30)
  for (const [at, text] of trace.text.entries()) caption(pen, text, place.x(xs[at]), place.y(ys[at]) - lift, trace.textfont.size, place)
}

function line(pen, trace, { x, y, ink }) {
  const { color, width, dash } = trace.line
  const [xs, ys] = [trace.x, trace.y].map(numbers)
  pen.strokeStyle = pen.fillStyle = color === "ink" ? ink : color
  pen.lineWidth = width
  pen.setLineDash({ dot: [2, 4], dash: [9, 6] }[dash] ?? [])
  pen.beginPath()
  for (let at = 0; at < xs.length; at++) {
    if (Number.isNaN(xs[at])) continue
    if (at && !Number.isNaN(xs[at - 1])) pen.lineTo(x(xs[at]), y(ys[at]))
    else pen.moveTo(x(xs[at]), y(ys[at]))
  }
  pen.stroke()
  if (!trace.fill || !xs.length) return
  if (trace.fill === "toself") pen.fillStyle = trace.fillcolor
  else {
    pen.lineTo(x(xs.at(-1)), y(0))
    pen.lineTo(x(xs[0]), y(0))
    pen.globalAlpha = 0.3
  }
  pen.fill()
}

function heatmap(pen, trace, { x, y }) {
  if (!trace.z) return
  const values = numbers(trace.z)
  const [rows, columns] = trace.z.shape.split(",").map(Number)
  const most = Math.max(...values.map(Math.abs)) || 1
  const pixels = new ImageData(columns, rows)
  for (const [at, value] of values.entries()) pixels.data.set(colourAt(trace.colorscale, 0.5 + value / most / 2), 4 * at)
  const cells = new OffscreenCanvas(columns, rows)
  cells.getContext("2d").putImageData(pixels, 0, 0)
  // A trace gives the centres of its cells, or the two edges of a single row.
  const edges = (centres, count) => {
    const half = count > 1 ? (centres.at(-1) - centres[0]) / (count - 1) / 2 : 0
    return [centres[0] - half, centres.at(-1) + half]
  }
  const [[left, right], [bottom, top]] = [edges(trace.x, columns).map(x), edges(trace.y, rows).map(y)]
  pen.imageSmoothingEnabled = Boolean(trace.zsmooth)
  pen.translate(left, bottom)
  pen.scale((right - left) / columns, (top - bottom) / rows)
  pen.drawImage(cells, 0, 0)
}

/** Paints one trace. `place` has the scales x and y, the colours of `ink` and `paper`, and the `zoom` of the dots.
 * If it has `shows`, only the dots at positions that pass that test are painted. */
export function paint(pen, trace, place) {
  pen.save()
  const painter = trace.type === "heatmap" ? heatmap : trace.mode.startsWith("markers") ? markers : line
  painter(pen, trace, place)
  if (trace.text && trace.mode === "markers+text") texts(pen, trace, place)
  pen.restore()
}
