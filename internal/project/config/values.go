package config

import (
	"cmp"
	"errors"
	"maps"
	"math"
	"slices"
	"strings"
	"time"
)

// setter checks a value and stores it.
type setter func(value) error

// entries visits the keys of a table in the order of the file.
func entries(visit func(name string, v value) error) setter {
	return func(v value) error {
		m, ok := v.data.(map[string]any)
		if !ok {
			return v.errorf("must be a table; put its keys under a line [%s]", v.key())
		}
		var children []value
		for _, name := range slices.Sorted(maps.Keys(m)) {
			children = append(children, value{v.doc, append(slices.Clone(v.path), name), m[name]})
		}
		slices.SortStableFunc(children, func(a, b value) int { return cmp.Compare(a.line(), b.line()) })
		for _, c := range children {
			if err := visit(c.path[len(c.path)-1], c); err != nil {
				return err
			}
		}
		return nil
	}
}

// optional sets a copy of what dst points to, which others may share.
func optional[T any](dst **T, set func(*T) setter) setter {
	return func(v value) error {
		fresh := new(T)
		if *dst != nil {
			*fresh = **dst
		}
		*dst = fresh
		return set(fresh)(v)
	}
}

func str(dst *string) setter {
	return func(v value) error {
		s, ok := v.data.(string)
		if !ok {
			return v.errorf("must be text; write it in quotes")
		}
		*dst = s
		return nil
	}
}

func boolean(dst *bool) setter {
	return func(v value) error {
		b, ok := v.data.(bool)
		if !ok {
			return v.errorf("must be true or false, without quotes")
		}
		*dst = b
		return nil
	}
}

func enum[T ~string](dst *T, choices ...T) setter {
	return func(v value) error {
		s, _ := v.data.(string)
		var names []string
		for _, c := range choices {
			if strings.EqualFold(s, string(c)) {
				*dst = c
				return nil
			}
			names = append(names, string(c))
		}
		return v.errorf(`must be one of "%s"`, strings.Join(names, `", "`))
	}
}

func count(dst *int, most int64) setter {
	return func(v value) error {
		n, ok := v.data.(int64)
		if !ok || n < 1 || n > most {
			return v.errorf("must be a whole number from 1 to %d, without quotes", most)
		}
		*dst = int(n)
		return nil
	}
}

func retries(dst *int) setter {
	return func(v value) error {
		n, ok := v.data.(int64)
		if !ok || n < 0 || n > 100 {
			return v.errorf("must be a whole number from 0 to 100, without quotes")
		}
		*dst = int(n)
		return nil
	}
}

func dollars(dst *float64) setter {
	return func(v value) error {
		f, ok := v.data.(float64)
		if n, whole := v.data.(int64); whole {
			f = float64(n)
			ok = true
		}
		if !ok || f < 0 || math.IsNaN(f) || math.IsInf(f, 0) {
			return v.errorf("must be a number of dollars, 0 or more, without quotes or a sign, such as 2.50")
		}
		*dst = f
		return nil
	}
}

func duration(dst *time.Duration) setter {
	return func(v value) error {
		s, _ := v.data.(string)
		if v.data == int64(0) {
			s = "0"
		}
		d, err := time.ParseDuration(strings.ReplaceAll(s, " ", ""))
		if err != nil || d < 0 {
			return v.errorf(`must be a duration that is not negative, in quotes and with a unit, ` +
				`such as "90s", "30m" or "1h30m"`)
		}
		*dst = d
		return nil
	}
}

// limit is a duration that cannot be turned off.
func limit(dst *time.Duration) setter {
	return func(v value) error {
		if err := duration(dst)(v); err != nil {
			return err
		}
		if *dst == 0 {
			return v.errorf(`must be more than zero; for a loose limit write "24h"`)
		}
		return nil
	}
}

func list(dst *[]string, check func(string) error) setter {
	return func(v value) error {
		items, ok := v.data.([]any)
		if !ok {
			items = []any{v.data}
		}
		out := []string{} // not nil, so that an empty list differs from a key that is not set
		for _, item := range items {
			s, ok := item.(string)
			if !ok {
				return v.errorf(`must be text or a list of texts, such as ["a", "b"]`)
			}
			if err := check(s); err != nil {
				return v.errorf("has a bad entry: %v", err)
			}
			out = append(out, s)
		}
		*dst = out
		return nil
	}
}

func notBlank(s string) error {
	if strings.TrimSpace(s) == "" {
		return errors.New("it is empty; remove it, or write [] for none")
	}
	return nil
}
