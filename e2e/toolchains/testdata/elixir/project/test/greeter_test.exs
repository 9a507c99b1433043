defmodule GreeterTest do
  use ExUnit.Case

  test "greets", do: assert(Greeter.greet() == "hello")
end
