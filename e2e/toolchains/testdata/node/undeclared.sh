# Uses a module that is in node_modules and in no manifest.
mkdir -p node_modules/ghost
echo 'module.exports = 1;' >node_modules/ghost/index.js
echo 'require("ghost");' >>index.js
$MANAGER run test
