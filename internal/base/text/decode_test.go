package text

import (
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
)

func TestDecodeEncodings(t *testing.T) {
	t.Parallel()
	for _, enc := range []encoding.Encoding{
		unicode.UTF8, unicode.UTF8BOM, charmap.Windows1252,
		unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM),
		unicode.UTF16(unicode.BigEndian, unicode.UseBOM), unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM),
	} {
		src, err := enc.NewEncoder().Bytes([]byte("- café €\r\n- b\r- c\n"))
		if err != nil {
			t.Fatal(err)
		}
		if got, err := Decode(src); err != nil || got != "- café €\n- b\n- c\n" {
			t.Errorf("%v: got %q, %v", enc, got, err)
		}
	}
}

func TestDecodeKeepsUTF8AroundAStrayByte(t *testing.T) {
	t.Parallel()
	if got, err := Decode([]byte("漢 caf\xe9")); err != nil || got != "漢 café" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestDecodeRefusesBinary(t *testing.T) {
	t.Parallel()
	for _, src := range []string{"\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR", "\x01\x02\x03\x04\x05\x06\x01\x02\x03", "- a\x00b", "- a\x00bc"} {
		if got, err := Decode([]byte(src)); err == nil {
			t.Errorf("%q was read as %q", src, got)
		}
	}
}
