// A Bokeh expression: one screen coordinate, from -1 to 1, of a source's columns u, v and w.
// It is given `camera` (yaw and pitch, in degrees) and `upward` (y rather than x).
// A row holds a point or an outline. Where `front_u` or `front_v` is set, that coordinate is
// measured towards the viewer, which keeps the walls behind the points and the labels before them.
// Where `aside` is set, the row keeps only its side of the plot, and stands there at `height`.

const [yaw, pitch] = [camera.data.yaw[0], camera.data.pitch[0]].map(angle => angle * Math.PI / 180)
const across = [Math.cos(yaw), Math.sin(yaw), 0]
const up = [-Math.sin(yaw) * Math.sin(pitch), Math.cos(yaw) * Math.sin(pitch), Math.cos(pitch)]
const reach = upward ? Math.SQRT2 * Math.abs(Math.sin(pitch)) + Math.cos(pitch) : Math.SQRT2
const [a, b, c] = (upward ? up : across).map(weight => weight / reach)
const [nearU, nearV] = [Math.sin(yaw) >= 0 ? 1 : -1, Math.cos(yaw) >= 0 ? -1 : 1]

const {u, v, w, front_u, front_v, aside, height} = this.data
return Array.from(u, (_, row) => {
  const place = (u, v, w) =>
    a * u * (front_u?.[row] ? nearU : 1) + b * v * (front_v?.[row] ? nearV : 1) + c * w
  if (aside?.[row]) return upward ? height[row] : aside[row] * (place(u[row], v[row], w[row]) < 0 ? -1 : 1)
  return typeof u[row] == "number"
    ? place(u[row], v[row], w[row])
    : Array.from(u[row], (_, corner) => place(u[row][corner], v[row][corner], w[row][corner]))
})
