package text

import (
	"bytes"
	"errors"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

var errBinary = errors.New("this is not a text file; save it as plain text in UTF-8")

// Decode returns a text file as UTF-8 with "\n" line ends and no byte order
// mark. It reads UTF-8, UTF-16 with or without a mark, and UTF-32 with one.
// Bytes that are not UTF-8 are read as Windows-1252. Binary data is an error.
func Decode(src []byte) (string, error) {
	if enc := wideEncoding(src); enc != nil {
		var err error
		if src, err = enc.NewDecoder().Bytes(src); err != nil {
			return "", errBinary
		}
	}
	if isBinary(src) {
		return "", errBinary
	}
	s := strings.TrimLeft(toUTF8(src), "\ufeff")
	return strings.ReplaceAll(strings.ReplaceAll(s, "\r\n", "\n"), "\r", "\n"), nil
}

func wideEncoding(src []byte) encoding.Encoding {
	little := unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	big := unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	switch {
	case bytes.HasPrefix(src, []byte("\xff\xfe\x00\x00")):
		return utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM)
	case bytes.HasPrefix(src, []byte("\x00\x00\xfe\xff")):
		return utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM)
	case bytes.HasPrefix(src, []byte("\xff\xfe")):
		return little
	case bytes.HasPrefix(src, []byte("\xfe\xff")):
		return big
	case len(src)%2 != 0:
		return nil
	}
	// Without a mark, the ASCII in a UTF-16 file shows as zeros on one side.
	var zeros [2]int
	for i, b := range src {
		if b == 0 {
			zeros[i%2]++
		}
	}
	enough := max(1, len(src)/40)
	switch {
	case zeros[1] > enough && zeros[1] > 3*zeros[0]:
		return little
	case zeros[0] > enough && zeros[0] > 3*zeros[1]:
		return big
	}
	return nil
}

func isBinary(src []byte) bool {
	controls := 0
	for _, b := range src {
		if b == 0 {
			return true
		}
		if b < ' ' && (b < '\a' || b > '\r') && b != 0x1b {
			controls++
		}
	}
	return controls > 8 && controls > len(src)/20
}

// toUTF8 converts byte by byte, so that one pasted character does not garble
// the rest of a file that is UTF-8.
func toUTF8(src []byte) string {
	if utf8.Valid(src) {
		return string(src)
	}
	var b strings.Builder
	for len(src) > 0 {
		r, n := utf8.DecodeRune(src)
		if r == utf8.RuneError && n == 1 {
			r = charmap.Windows1252.DecodeByte(src[0])
		}
		b.WriteRune(r)
		src = src[n:]
	}
	return b.String()
}
