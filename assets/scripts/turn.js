// A Bokeh callback: dragging turns `camera`, and `sources` are drawn again from its new angles.

const DEGREES_A_PIXEL = 0.4

const {yaw, pitch} = camera.data
if (cb_obj.event_name == "panstart") camera.held = [yaw[0], pitch[0]]
if (cb_obj.event_name == "pan") {
  // Changed in place, so that the server hears nothing until the drag ends.
  yaw[0] = ((camera.held[0] - cb_obj.delta_x * DEGREES_A_PIXEL) % 360 + 360) % 360
  pitch[0] = Math.max(-90, Math.min(90, camera.held[1] + cb_obj.delta_y * DEGREES_A_PIXEL))
}
if (cb_obj.event_name == "panend") camera.data = {yaw: yaw.map(Math.round), pitch: pitch.map(Math.round)}
sources.forEach(source => source.change.emit())
