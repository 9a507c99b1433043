echo 'const char *farewell(void) { return "bye"; }' >>greeting.c
make test
