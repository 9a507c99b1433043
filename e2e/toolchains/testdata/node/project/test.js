const assert = require("node:assert");
const greeter = require("./index.js");

assert.equal(greeter.greet("you"), "HELLO YOU");
