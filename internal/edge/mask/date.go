package mask

import (
	"regexp"
	"strings"
	"time"
)

var (
	datePart    = regexp.MustCompile(`0*(\d+)(?:st|nd|rd|th)?|(?:of\b|([a-z]{1,3})[a-z]*)`)
	dateLayouts = []string{"2006 1 2", "2 1 2006", "1 2 2006", "2 Jan 2006", "Jan 2 2006", "20060102"}
)

// plainDate returns what the spellings of a date share. With iso that is YYYY-MM-DD; a date that reads two ways keeps its order.
func plainDate(text string) (plain string, iso bool) {
	var parts []string
	for _, m := range datePart.FindAllStringSubmatch(strings.ToLower(text), -1) {
		if part := m[1] + m[2]; part != "" {
			parts = append(parts, part)
		}
	}
	plain = strings.Join(parts, " ")
	var read string
	for _, layout := range dateLayouts {
		if t, err := time.Parse(layout, plain); err == nil && read != "" && read != t.Format(time.DateOnly) {
			return plain, false
		} else if err == nil {
			read = t.Format(time.DateOnly)
		}
	}
	if read == "" {
		return text, false
	}
	return read, true
}
