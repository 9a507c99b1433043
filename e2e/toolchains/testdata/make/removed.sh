# Deletes a source file whose object file is still there.
make test
rm greeting.c
make test
