package report

import (
	"fmt"
	"html/template"
	"slices"
	"strings"
	"time"

	"github.com/paraph-go/paraph/internal/core/narrate"
	"github.com/paraph-go/paraph/internal/ground/escape"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/placeholder"
)

const (
	// shownBytes is the most of one text that a page holds.
	shownBytes = 32 << 10
	// oneLine is the longest JSON that is not indented.
	oneLine = 72
	// shownBefore is the most entries that Before gives after the input.
	shownBefore = 60
)

// Timeline lists what happened, in order.
func (r *Run) Timeline() template.HTML { return r.list(r.account.Entries) }

// Before lists what led to a request: the input, and the latest entries before it was
// opened. It is empty if the run has no such request.
func (r *Run) Before(request string) template.HTML {
	q := r.account.Request(request)
	if q == nil {
		return ""
	}
	end := r.account.Index(q.Seq)
	entries := r.account.Entries[:end]
	if skipped := end - 1 - shownBefore; skipped > 1 {
		gap := narrate.Entry{Record: entries[1].Record, Tone: narrate.Plain, Title: fmt.Sprintf("%d earlier entries are left out", skipped), Note: "the run's timeline has them all"}
		entries = slices.Concat(entries[:1], []narrate.Entry{gap}, entries[1+skipped:])
	}
	return r.list(entries)
}

func (r *Run) list(entries []narrate.Entry) template.HTML {
	var m markup
	var day, node string
	m.add(`<ol class="r-timeline">`)
	for _, e := range entries {
		at := e.Time
		if d := at.Format("2 January 2006"); d != day {
			day = d
			m.add(`<li class="r-day">%s, UTC</li>`, day)
		}
		m.add(`<li class="r-entry r-%s"><p class="r-when"><time datetime="%s">%s</time> <span title="record %d">#%d</span></p>`,
			e.Tone, at.Format("2006-01-02T15:04:05.000Z"), at.Format(time.TimeOnly), e.Seq, e.Seq)
		m.add(`<div class="r-what"><p class="r-title"><b>%s</b>`, e.Title)
		// Branches interleave, so an entry names its node unless the last heading does.
		if own := e.Node(); e.Tone == narrate.Heading {
			node = own
		} else if own != "" && own != node {
			m.add(` <span class="r-at">%s</span>`, own)
		}
		if e.Note != "" {
			m.add(` <span class="r-note">%s</span>`, r.text(e.Note))
		}
		m.add(`</p>`)
		for _, p := range e.Parts {
			r.part(&m, p)
		}
		m.add("</div></li>\n")
	}
	m.add(`</ol>`)
	return m.html()
}

func (r *Run) text(masked string) string {
	if r.options.Text == nil {
		return masked
	}
	return r.options.Text(masked)
}

func (r *Run) part(m *markup, p narrate.Part) {
	text, class := r.text(p.Text), "r-text"
	if value := p.Value; len(value) > 0 {
		if r.options.Value != nil {
			value = r.options.Value(value)
		}
		switch text = jsonv.Text(value); {
		case text == "":
			text = `""`
		case jsonv.Type(value) == "string":
		case len(text) > oneLine:
			text = escape.JSON([]byte(text))
			fallthrough
		default:
			class += " r-code"
		}
	}
	if text == "" {
		return
	}
	if p.Label != "" {
		m.add(`<p class="r-label">%s</p>`, p.Label)
	}
	rest := len(text) - shownBytes
	if rest > 0 {
		text = strings.ToValidUTF8(text[:shownBytes], "")
	}
	m.add(`<div class="%s">`, class)
	for {
		start, end := placeholder.Next(text)
		if start < 0 {
			break
		}
		m.block(text[:start])
		m.add(`<span class="r-masked">%s</span>`, text[start:end])
		text = text[end:]
	}
	m.block(text)
	m.add(`</div>`)
	if rest > 0 {
		m.add(`<p class="r-label">and %d more bytes, which are in the capsule</p>`, rest)
	}
}
