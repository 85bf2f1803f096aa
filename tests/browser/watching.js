// This lets a test ask whether a Streamlit page has settled, by watching its traffic with the server.
{
  // These are numbers of fields in Streamlit's BackMsg and ForwardMsg.
  const [RERUN, NEW_RUN, FINISHED] = [11, 4, 6];
  const FOR_RERUN = 2; // a way to finish
  const QUIET_MS = 80;
  const BUSY = "[data-test-script-state=running], [data-testid=stSkeleton], .lsq-loading, .lsq-drawing";
  let [phase, lastHeard, uploads] = ["idle", 0, 0];

  /** Returns a protobuf message's top-level fields by number: a value, or for the longer kinds a length. */
  const fieldsOf = (bytes) => {
    let at = 0;
    const varint = () => {
      let value = 0;
      for (let scale = 1, byte = 128; byte >= 128; scale *= 128) value += ((byte = bytes[at++]) % 128) * scale;
      return value;
    };
    const fields = {};
    while (at < bytes.length) {
      const [tag, value] = [varint(), varint()];
      fields[tag >> 3] = value;
      if (tag % 8 === 2) at += value;
    }
    return fields;
  };

  window.WebSocket = class extends WebSocket {
    constructor(...given) {
      super(...given);
      this.addEventListener("message", ({ data }) => {
        const fields = fieldsOf(new Uint8Array(data));
        if (NEW_RUN in fields) phase = "running";
        if (FINISHED in fields && fields[FINISHED] !== FOR_RERUN && phase === "running") phase = "finished";
        lastHeard = performance.now();
      });
    }

    send(bytes) {
      if (RERUN in fieldsOf(bytes)) phase = "asked";
      lastHeard = performance.now();
      super.send(bytes);
    }
  };

  const send = XMLHttpRequest.prototype.send;
  XMLHttpRequest.prototype.send = function (body) {
    uploads++;
    this.addEventListener("loadend", () => ([uploads, lastHeard] = [uploads - 1, performance.now()]));
    send.call(this, body);
  };

  // An expander takes half a second to open, and until then nothing in it can be scrolled to.
  window.isUnfolding = () => [...document.querySelectorAll("details")].some((fold) => fold.getAnimations().length);

  // Frames are counted as well as time, since a busy browser lets time pass without doing anything.
  let [quietFrames, quietSince] = [0, 0];
  window.isSettled = (since) => {
    const latest = Math.max(since, lastHeard);
    const isAnswered = location.protocol === "file:" || (phase === "finished" && !uploads);
    const isDrawn = !window.isUnfolding() && !document.querySelector(BUSY);
    quietFrames = isAnswered && isDrawn && latest === quietSince ? quietFrames + 1 : 0;
    quietSince = latest;
    return quietFrames >= 4 && performance.now() - latest > QUIET_MS;
  };
}
