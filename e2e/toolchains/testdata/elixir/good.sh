echo 'defmodule Column, do: nil' >lib/column.ex
