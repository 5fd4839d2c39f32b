// Checks the Gateway API objects on standard input, a JSON list, against that API's schemas.
import { readFileSync } from "node:fs";

for (const object of JSON.parse(readFileSync(0))) {
  const models = await import(`@kubernetes-models/gateway-api/${object.apiVersion}/${object.kind}`);
  new models[object.kind](object).validate();
}
