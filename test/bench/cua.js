// Runs cua-driver in this process. Each line of input is a list of [tool, arguments];
// each line of output says how long they took together, with the last one's picture.
import { performance } from "node:perf_hooks";
import { stdin, stdout } from "node:process";
import { createInterface } from "node:readline";
import { CuaDriver } from "@trycua/cua-driver";

const driver = CuaDriver.create(undefined);
for await (const line of createInterface({ input: stdin })) {
  const start = performance.now();
  let result;
  for (const [tool, args] of JSON.parse(line)) {
    result = await driver.callTool(tool, JSON.stringify(args));
    if (result.isError) {
      throw new Error(result.text);
    }
  }
  const ms = performance.now() - start;
  stdout.write(`${JSON.stringify({ ms, picture: result.images[0]?.dataBase64 })}\n`);
}
await driver.shutdown();
