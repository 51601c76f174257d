//go:build unix

package redact

import (
	"fmt"
	"strings"
	"syscall"
	"testing"
	"time"
)

func cpuTime(b *testing.B) time.Duration {
	var u syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &u); err != nil {
		b.Fatal(err)
	}
	return time.Duration(u.Utime.Nano() + u.Stime.Nano())
}

// throughput also reports speed by CPU time, which counts the collector and not a busy machine's other work.
func throughput(b *testing.B, text string) {
	for _, mode := range []struct {
		name     string
		personal []string
	}{{"secrets", []string{}}, {"personal", nil}} {
		b.Run(mode.name, func(b *testing.B) {
			s := newScanner(b, Options{Personal: mode.personal})
			b.SetBytes(int64(len(text)))
			start := cpuTime(b)
			for b.Loop() {
				s.Scan(text)
			}
			b.ReportMetric(float64(b.N*len(text))/1e6/(cpuTime(b)-start).Seconds(), "MB/cpu-s")
		})
	}
}

func fill(unit string, megabytes int) string {
	return strings.Repeat(unit, megabytes*1e6/len(unit)+1)[:megabytes*1e6]
}

func BenchmarkOrdinary(b *testing.B) {
	var all strings.Builder
	for _, f := range goDistribution(b, false) {
		all.WriteString(f.text)
	}
	for _, size := range []int{1, 50} {
		b.Run(fmt.Sprintf("go-%dMB", size), func(b *testing.B) { throughput(b, fill(all.String(), size)) })
	}
}

// BenchmarkProse reads mail, reviews, blogs and encyclopaedia entries, with a name every 400 bytes or so.
func BenchmarkProse(b *testing.B) {
	var all strings.Builder
	for _, s := range append(labelledSentences(b, "names/ewt-dev"), labelledSentences(b, "names/wikigold-train")...) {
		all.WriteString(s.text + "\n")
	}
	throughput(b, fill(all.String(), 1))
}

// BenchmarkHostile repeats what wakes each detector: near misses, and values packed as densely as they can be.
func BenchmarkHostile(b *testing.B) {
	for _, c := range []struct{ name, unit string }{
		{"letters", "a"}, {"digits", "1"}, {"brackets", "[A_0]"}, {"braces", "{{ a"}, {"at-signs", "a@"}, {"labels", "a@b.c."},
		{"prefixes", "sk-"}, {"short-tokens", strings.Repeat("ABSK+", 21) + " "}, {"jwt-parts", ".eyJ"}, {"names", "key="},
		{"mixed-prefixes", "xghs_xxai-"}, {"nested-calls", "pwd=f(@tcp("},
		{"passwords-empty", `pwd=""`}, {"passwords-code", "password=f(x) "}, {"urls", "://a:"}, {"bearers", "Bearer "},
		{"pem-lines", pemDashes + "BEGIN PRIVATE KEY" + pemDashes + "\n"}, {"groups", "111 "}, {"card-groups", "4111 "},
		{"numbers", "a b c 5550199 "}, {"ibans", "GB82 "}, {"glued-phones", "+14155552671"},
		{"capitals", "Abc Def "}, {"streets", "1 A "}, {"captions", "a: "}, {"headers", "a,b\n"}, {"open-quotes", "a,b\n\"x\"\"\n"}, {"arrays", "[["}, {"objects", `{"a":`},
		{"questions", "a: your name?\n1 "}, {"requests", "Q: Your password and PIN?\nA: 1 2 3\nQ: Your card and address?\nA: 4 5 6\n"},
		{"inserts", "into a ('"}, {"queries", "a=1+A%20&"},
		{"tags", "<a>"}, {"markup", `<b>&eacute;<span class="a"> a=` + "\n"}, {"blocks", "a:\n "}, {"commands", "curl "}, {"cookies", "cookie:"}, {"machines", "machine "}, {"expiries", "exp 1/29 "},
		{"dense-names", "Dear Marta, "}, {"dense-addresses", "27 Alder Road; "}, {"dense-rows", "ssn,n\n536904399,1\n"},
		{"dense-placeholders", "[EMAIL_0123abcd]"}, {"dense-keys", "AKIA" + random(upperLetters, 16) + " "},
		{"dense-passwords", "pwd=abc123 "}, {"dense-emails", "a@b.co "}, {"dense-phones", "415-555-2671,"},
	} {
		for _, size := range []int{1, 50} {
			b.Run(fmt.Sprintf("%s-%dMB", c.name, size), func(b *testing.B) { throughput(b, fill(c.unit, size)) })
		}
	}
}

func BenchmarkLeaf(b *testing.B) {
	s := newScanner(b, Options{})
	for b.Loop() {
		s.ScanField("status", "shipped")
	}
}

func BenchmarkNewScanner(b *testing.B) {
	for b.Loop() {
		newScanner(b, Options{})
	}
}
