defmodule Greeter do
  def greet, do: "hello"
end
