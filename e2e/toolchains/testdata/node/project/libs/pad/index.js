module.exports = (text) => text.padStart(5);
