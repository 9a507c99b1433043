greet: main.o greeting.o
	$(CC) -o $@ main.o greeting.o

test: greet
	test "$$(./greet)" = hello

.PHONY: test
