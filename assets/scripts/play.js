// A Bokeh callback: play the 16-bit samples that have just arrived in a source, at `rate` a second.

const {samples} = cb_obj.data
const speaker = window.occamSpeaker ??= {context: new AudioContext()}
const buffer = speaker.context.createBuffer(1, samples.length, rate)
buffer.copyToChannel(Float32Array.from(samples, sample => sample / 2 ** 15), 0)
speaker.voice?.stop()
speaker.voice = new AudioBufferSourceNode(speaker.context, {buffer})
speaker.voice.connect(speaker.context.destination)
speaker.voice.start()
