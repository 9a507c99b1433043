echo 'function farewell() { return "bye"; }' >>src/greet.php
