echo 'const char *farewell(void) { return "bye"; }' >>greet.c
