# Breaks a dependency of which most package managers install a copy.
rm libs/shout/index.js
echo 'module.exports = (text) => text;' >libs/shout/index.js
