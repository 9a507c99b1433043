return Greeter.Greet() == "hello" ? 0 : 1;
