package lease

import "testing"

func TestTwoStateFoldersShareNoPorts(t *testing.T) {
	taken := map[int]bool{}
	for range 3 {
		l, err := Home{state: t.TempDir(), dir: t.TempDir()}.Try(1)
		if err == nil {
			err = l.Open()
		}
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(l.Close)
		if taken[l.ports.first] {
			t.Errorf("port %d is given twice", l.ports.first)
		}
		taken[l.ports.first] = true
	}
}
