// Streams JPEG files to a detector as a camera would, and prints each answer. It needs only the protos.
//
//   npm install && node stream.js 127.0.0.1:50054 FRAME.jpg...
import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import grpc from "@grpc/grpc-js";
import protoLoader from "@grpc/proto-loader";

const [address, ...files] = process.argv.slice(2);
const protos = protoLoader.loadSync("faceplate/v1/detector.proto", {
  includeDirs: [fileURLToPath(new URL("../../protos", import.meta.url))],
  defaults: true,
  enums: String,
});
const { DetectorService } = grpc.loadPackageDefinition(protos).faceplate.v1;
const credentials = process.env.FACEPLATE_TLS ? grpc.credentials.createSsl() : grpc.credentials.createInsecure();
const metadata = new grpc.Metadata();
if (process.env.FACEPLATE_TOKEN) metadata.set("authorization", `Bearer ${process.env.FACEPLATE_TOKEN}`);

const stream = new DetectorService(address, credentials).DetectStream(metadata);
stream.on("data", (response) => console.log(JSON.stringify(response)));
stream.on("error", (error) => {
  console.error(error.details);
  process.exit(1);
});

for (const [id, file] of files.entries()) {
  // Skip a frame while the network is behind. Queueing it would only delay the newer ones.
  if (!stream.writableNeedDrain) {
    stream.write({ frame: { id, encoded: readFileSync(file), rotation: 0, time: performance.now() / 1000 } });
  }
  await sleep(1000 / 30);
}
stream.end();
