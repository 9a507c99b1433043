sed -i s/hello/bye/ frontend/greet.js
