package graph

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

const dayLength = 24 * time.Hour

// Duration is a length of time that a file writes as text: 90s, 1h30m, 7d.
type Duration time.Duration

// String writes d as package time does.
func (d Duration) String() string { return time.Duration(d).String() }

// MarshalText implements encoding.TextMarshaler.
func (d Duration) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText reads what time.ParseDuration reads, after an optional number
// of days. A day is 24 hours.
func (d *Duration) UnmarshalText(text []byte) error {
	parsed, ok := parseDuration(strings.TrimSpace(string(text)))
	if !ok {
		return fmt.Errorf("%q is not a duration; write one like 30s, 15m, 24h or 7d", text)
	}
	*d = Duration(parsed)
	return nil
}

func parseDuration(text string) (time.Duration, bool) {
	count, rest, hasDays := strings.Cut(text, "d")
	if !hasDays {
		d, err := time.ParseDuration(text)
		return d, err == nil
	}
	if _, err := strconv.ParseFloat(count, 64); err != nil {
		return 0, false
	}
	hours, err := time.ParseDuration(count + "h")
	if err != nil || hours < 0 || hours > math.MaxInt64/(dayLength/time.Hour) {
		return 0, false
	}
	days := hours * (dayLength / time.Hour)
	if rest == "" {
		return days, true
	}
	more, err := time.ParseDuration(rest)
	return days + more, err == nil && more >= 0 && more <= math.MaxInt64-days
}
