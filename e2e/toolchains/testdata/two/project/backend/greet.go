package backend

func Greet() string { return "hello" }
