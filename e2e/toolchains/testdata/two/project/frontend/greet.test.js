require("node:test")("greet", () => require("assert").equal(require("./greet").greet(), "hello"));
