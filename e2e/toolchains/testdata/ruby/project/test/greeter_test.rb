# Minitest would need a registry, so the test is a program.
require "greeter"

raise greet unless greet == "HELLO"
