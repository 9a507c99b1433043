# Adds a dependency with the real tool, and uses it.
$ADD pad@file:./libs/pad
echo 'exports.column = require("pad");' >>index.js
echo 'assert.equal(greeter.column("a"), "    a");' >>test.js
$MANAGER run test
