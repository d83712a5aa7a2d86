// Painting the lens that enlarges one of a mixture's clouds. The server says where it stands.

import { caption, paint } from "./traces.js"

const LEAST_RADIUS = 26
const ROOMY_RADIUS = 80

export function paintLens(pen, { at, radii, power, of, foot }, traces, place) {
  const { x, y, ink, paper } = place
  const [across, down] = [x(at[0]), y(at[1])]
  const radius = Math.min(x(at[0] + radii[0]) - across, down - y(at[1] + radii[1]))
  if (radius < LEAST_RADIUS) return
  const [fromX, fromY, small] = [x(of[0]), y(of[1]), radius / power]
  const inside = { ...place, x: (value) => across + power * (x(value) - fromX), y: (value) => down + power * (y(value) - fromY) }
  const ring = (...circle) => {
    pen.beginPath()
    pen.arc(...circle, 0, 2 * Math.PI)
  }
  const join = (from, to) => {
    pen.beginPath()
    pen.moveTo(...from)
    pen.lineTo(...to)
    pen.stroke()
  }

  pen.save()
  ring(across, down, radius)
  pen.fillStyle = paper
  pen.fill()
  pen.clip()
  inside.shows = (left, top) => Math.abs(left - across) < radius && Math.abs(top - down) < radius
  for (const trace of traces) paint(pen, { ...trace, mode: trace.mode.replace("+text", ""), line: trace.line && { ...trace.line, width: 2.5 } }, inside)
  pen.restore()

  pen.save()
  Object.assign(pen, { strokeStyle: ink, globalAlpha: 0.5, lineWidth: 1 })
  const length = Math.hypot(fromX - across, fromY - down)
  const towards = (distance) => [across + ((fromX - across) * distance) / length, down + ((fromY - down) * distance) / length]
  join(towards(radius), towards(length - small))
  for (const circle of [[across, down, radius], [fromX, fromY, small]]) {
    ring(...circle)
    pen.stroke()
  }
  const [above, below, size] = radius > ROOMY_RADIUS ? ["close-up of one cluster", "where its centre may lie", 13] : ["close-up", "its cloud", radius > 50 ? 13 : 11]
  Object.assign(pen, { strokeStyle: traces.findLast(({ line }) => line).line.color, globalAlpha: 1, lineWidth: 1.5 })
  join([inside.x(foot[0]), inside.y(foot[1])], [across, down + radius + 2])
  caption(pen, above, across, down - radius - size / 3, size, place)
  caption(pen, below, across, down + radius + size, size, place)
  pen.restore()
}
