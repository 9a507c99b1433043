# Breaks a source file and sets its time back, so that make tests the old build.
make test
echo '#error broken' >>greeting.c
touch -t 200001010000 greeting.c
make test
