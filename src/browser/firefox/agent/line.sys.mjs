// The other end of line.rs.

/* global Cc, Ci, Services, TextDecoder, TextEncoder */

/**
 * Takes one connection on loopback, and no other. It is made before any extension is installed.
 *
 * @param {(...args: any[]) => Promise<unknown>} answer Is given the arguments on each line.
 * @returns {number} The port.
 */
export function listen(answer) {
  const server = Cc["@mozilla.org/network/server-socket;1"].createInstance(Ci.nsIServerSocket);
  server.initSpecialConnection(-1, Ci.nsIServerSocket.LoopbackOnly | Ci.nsIServerSocket.KeepWhenOffline, 1);
  server.asyncListen({
    onSocketAccepted(_, transport) {
      server.close();
      serve(transport, answer);
    },
    onStopListening() {},
  });
  return server.port;
}

/** @param {any} transport @param {(...args: any[]) => Promise<unknown>} answer */
async function serve(transport, answer) {
  const output = Cc["@mozilla.org/binaryoutputstream;1"].createInstance(Ci.nsIBinaryOutputStream);
  // With no limit on the number of segments, a long answer does not wait for its first part to be read.
  output.setOutputStream(transport.openOutputStream(0, 1 << 16, -1 >>> 0));
  for await (const line of lines(transport.openInputStream(0, 0, 0).QueryInterface(Ci.nsIAsyncInputStream))) {
    const result = await answer(...JSON.parse(line)).then(
      (value) => ({ Ok: value }),
      (error) => ({ Err: String(error).toWellFormed() }),
    );
    output.writeByteArray(new TextEncoder().encode(`${JSON.stringify(result)}\n`));
  }
}

/** A line is sent only once the one before it is answered. @param {any} stream */
async function* lines(stream) {
  const input = Cc["@mozilla.org/binaryinputstream;1"].createInstance(Ci.nsIBinaryInputStream);
  input.setInputStream(stream);
  const decoder = new TextDecoder();
  for (let line = ""; ; ) {
    await new Promise((resolve) => stream.asyncWait(resolve, 0, 0, Services.tm.mainThread));
    const bytes = new ArrayBuffer(stream.available());
    input.readArrayBuffer(bytes.byteLength, bytes);
    line += decoder.decode(bytes, { stream: true });
    if (!line.endsWith("\n")) continue;
    yield line;
    line = "";
  }
}
