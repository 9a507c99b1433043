package store

import "testing"

func TestAPanicLeavesNoTransactionOpen(t *testing.T) {
	s, _ := storeWithTask(t)
	func() {
		defer func() { _ = recover() }()
		_ = s.Write(func(*Tx) error { panic("a fault") })
	}()
	if open := s.db().Pool().Stats().InUse; open != 0 {
		t.Errorf("%d connections are still in use", open)
	}
}
