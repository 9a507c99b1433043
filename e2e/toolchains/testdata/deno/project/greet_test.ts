import { greet } from "./greet.ts";

Deno.test("greet", () => {
  if (greet() !== "hello") throw new Error(greet());
});
