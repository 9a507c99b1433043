package text

import (
	"errors"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

var errBinary = errors.New("this is not a text file; save it as plain text in UTF-8")

// Decode returns a text file as UTF-8 with "\n" line ends and no byte order mark.
// It reads UTF-8, UTF-16 and Windows-1252. Binary data is an error.
func Decode(src []byte) (string, error) {
	decoded, _, err := transform.Bytes(unicode.BOMOverride(decoderWithoutBOM(src)), src)
	if err != nil || isBinary(decoded) {
		return "", errBinary
	}
	// Some tools add a byte order mark to a file that has one already.
	s := strings.TrimLeft(toUTF8(decoded), "\ufeff")
	return strings.ReplaceAll(strings.ReplaceAll(s, "\r\n", "\n"), "\r", "\n"), nil
}

// decoderWithoutBOM returns the decoder for a file that has no byte order mark.
// Such a file is UTF-16 if one byte of its first character is zero.
func decoderWithoutBOM(src []byte) transform.Transformer {
	switch {
	case len(src) < 2 || len(src)%2 != 0:
		return transform.Nop
	case src[0] == 0:
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM).NewDecoder()
	case src[1] == 0:
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewDecoder()
	}
	return transform.Nop
}

// isBinary reports whether src holds a zero byte, or many control characters that text does not use.
func isBinary(src []byte) bool {
	controls := 0
	for _, b := range src {
		if b == 0 {
			return true
		}
		if b < ' ' && (b < '\a' || b > '\r') && b != esc {
			controls++
		}
	}
	return controls > 8 && controls > len(src)/20
}

// toUTF8 reads each byte that is not UTF-8 as Windows-1252. It goes byte by byte, so that
// one pasted character does not garble the rest of a UTF-8 file.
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
