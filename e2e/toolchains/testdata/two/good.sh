echo 'const Farewell = "bye"' >>backend/greet.go
echo 'exports.farewell = "bye";' >>frontend/greet.js
