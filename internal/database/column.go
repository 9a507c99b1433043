package database

import (
	"database/sql"
	"database/sql/driver"
	"fmt"
	"strings"
	"time"
)

// Column converts a Go value to its stored form and back.
type Column interface {
	driver.Valuer
	sql.Scanner
}

// Time stores a time as Unix milliseconds, and the zero time as 0.
func Time(t *time.Time) Column { return timeColumn{t} }

type timeColumn struct{ time *time.Time }

func (c timeColumn) Value() (driver.Value, error) {
	if c.time.IsZero() {
		return int64(0), nil
	}
	return c.time.UnixMilli(), nil
}

func (c timeColumn) Scan(value any) error {
	milliseconds, ok := value.(int64)
	if !ok {
		return fmt.Errorf("a time is stored as %T", value)
	}
	if milliseconds != 0 {
		*c.time = time.UnixMilli(milliseconds)
	}
	return nil
}

// Strings stores a list with a NUL after each string. Unlike JSON, that keeps a
// file name that is not valid UTF-8.
func Strings(list *[]string) Column { return stringsColumn{list} }

type stringsColumn struct{ list *[]string }

func (c stringsColumn) Value() (driver.Value, error) {
	joined := []byte{}
	for _, s := range *c.list {
		joined = append(joined, s...)
		joined = append(joined, 0)
	}
	return joined, nil
}

func (c stringsColumn) Scan(value any) error {
	joined, _ := value.([]byte)
	if len(joined) > 0 {
		*c.list = strings.Split(string(joined[:len(joined)-1]), "\x00")
	}
	return nil
}

// Placeholders returns "?, ?, ?" for three values, and so on.
func Placeholders(n int) string { return strings.TrimPrefix(strings.Repeat(", ?", n), ", ") }
