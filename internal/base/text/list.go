package text

import (
	"fmt"
	"strings"
)

// List returns the first few of some names on one line, and how many more there are.
func List(names []string, few int) string {
	shown := make([]string, min(len(names), few))
	for i := range shown {
		shown[i] = Line(names[i], 200)
	}
	list := strings.Join(shown, ", ")
	if len(names) > few {
		list += fmt.Sprintf(" and %d more", len(names)-few)
	}
	return list
}
