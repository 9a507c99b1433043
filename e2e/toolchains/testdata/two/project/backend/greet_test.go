package backend

import "testing"

func TestGreet(t *testing.T) {
	if Greet() != "hello" {
		t.Error(Greet())
	}
}
