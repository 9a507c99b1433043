package report

import (
	"encoding/xml"
	"slices"
	"strings"
	"testing"
)

// xunitAttributes lists the attributes that Jenkins' xUnit plugin allows on the elements that we write.
var xunitAttributes = map[string]string{
	"testsuites": "name time tests failures errors",
	"testsuite":  "name tests failures errors group time skipped timestamp hostname id package file log url",
	"testcase":   "name time classname group",
	"failure":    "type message",
	"skipped":    "type message",
	"system-out": "",
}

func fitsXUnit(t *testing.T, source string) {
	t.Helper()
	decoder := xml.NewDecoder(strings.NewReader(source))
	for {
		token, err := decoder.Token()
		if err != nil {
			return
		}
		element, ok := token.(xml.StartElement)
		if !ok {
			continue
		}
		allowed, known := xunitAttributes[element.Name.Local]
		if !known {
			t.Errorf("xUnit has no element <%s>", element.Name.Local)
		}
		for _, attribute := range element.Attr {
			if !slices.Contains(strings.Fields(allowed), attribute.Name.Local) {
				t.Errorf("xUnit allows no %s on <%s>", attribute.Name.Local, element.Name.Local)
			}
		}
	}
}
