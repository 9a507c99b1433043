package store

import (
	"database/sql/driver"
	"fmt"
	"strings"
	"time"
)

// stamp stores a time as Unix milliseconds, and the zero time as 0.
type stamp struct{ time *time.Time }

func (s stamp) Value() (driver.Value, error) {
	if s.time.IsZero() {
		return int64(0), nil
	}
	return s.time.UnixMilli(), nil
}

func (s stamp) Scan(value any) error {
	ms, ok := value.(int64)
	if !ok {
		return fmt.Errorf("a time is stored as %T", value)
	}
	if ms != 0 {
		*s.time = time.UnixMilli(ms)
	}
	return nil
}

// words stores strings with a NUL after each. Unlike JSON it keeps a file name
// that is not valid UTF-8.
type words struct{ list *[]string }

func (w words) Value() (driver.Value, error) {
	joined := []byte{}
	for _, word := range *w.list {
		joined = append(append(joined, word...), 0)
	}
	return joined, nil
}

func (w words) Scan(value any) error {
	if joined, _ := value.([]byte); len(joined) > 0 {
		*w.list = strings.Split(string(joined[:len(joined)-1]), "\x00")
	}
	return nil
}

// marks returns the placeholders for n values.
func marks(n int) string { return strings.Repeat(", ?", n)[2:] }
