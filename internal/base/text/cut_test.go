package text

import (
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestHeadAndTail(t *testing.T) {
	const s = "first line\né世界🙂\nlast line"
	if head, tail := Head(s, 18), Tail(s, 16); head != "first line\n…" || tail != "…\nlast line" {
		t.Errorf("got %q and %q", head, tail)
	}
	for n := -1; n <= len(s); n++ {
		head, tail := Head(s, n), Tail(s, n)
		if max(len(head), len(tail)) > max(n, 0) || !utf8.ValidString(head+" "+tail) || (head == s) != (n == len(s)) ||
			!strings.HasPrefix(s, strings.TrimSuffix(head, ellipsis)) || !strings.HasSuffix(s, strings.TrimPrefix(tail, ellipsis)) {
			t.Errorf("%d: got %q and %q", n, head, tail)
		}
	}
}

func TestTailBufferKeepsTheEnd(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for size := range 20 {
		buffer, all := NewTailBuffer(size), ""
		for range 50 {
			piece := string([]rune("abcdé世fghijklm🙂")[random.IntN(16):])
			_, _ = buffer.Write([]byte(piece))
			all += piece
			if want := strings.ToValidUTF8(all[max(0, len(all)-size):], ""); buffer.String() != want {
				t.Fatalf("size %d: got %q, want %q", size, buffer, want)
			}
		}
	}
}
