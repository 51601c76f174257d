package report

import (
	"cmp"
	"encoding/json"
	"fmt"
	"html/template"
	"math"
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
	// scrolls is about the length from which a text may not fit its box.
	scrolls = 600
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

// Entry shows one record's entry with nothing cut. It is empty if the record has none.
func (r *Run) Entry(seq int64) template.HTML {
	entries := r.account.Entries[r.account.Index(seq):]
	if len(entries) == 0 || entries[0].Seq != seq {
		return ""
	}
	return r.write(entries[:1], math.MaxInt)
}

func (r *Run) list(entries []narrate.Entry) template.HTML {
	return r.write(narrate.Paired(entries), shownBytes)
}

func (r *Run) write(entries []narrate.Entry, limit int) template.HTML {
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
		m.add(`<div class="r-what"><p class="r-title"><b>%s</b>`, Line(e.Title))
		// Branches interleave, so an entry names its node unless it directly follows that node's heading.
		if own := e.Node(); e.Tone == narrate.Heading {
			node = own
		} else if own != "" && own != node {
			node = ""
			m.add(` <span class="r-at">%s</span>`, own)
		}
		if e.Note != "" {
			m.add(` <span class="r-note">%s</span>`, Line(jsonv.Text(r.show(jsonv.Encode(e.Note), nil))))
		}
		m.add(`</p>`)
		for _, p := range e.Parts {
			switch rest := r.part(&m, p, limit); {
			case rest <= 0:
			case r.options.Whole != nil:
				m.add(`<p class="r-label"><a href="%s">Read all of it</a>: there are %d more bytes</p>`, r.options.Whole(e.Seq), rest)
			default:
				m.add(`<p class="r-label">and %d more bytes, which are in the capsule</p>`, rest)
			}
		}
		m.add("</div></li>\n")
	}
	m.add(`</ol>`)
	return m.html()
}

func (r *Run) show(masked json.RawMessage, to *narrate.Receiver) json.RawMessage {
	switch {
	case r.options.Show == nil:
		return masked
	case to == nil:
		return r.options.Show(masked, nil)
	}
	return r.options.Show(masked, to.Masked)
}

// part writes at most limit bytes of a part, and returns how many it left out.
func (r *Run) part(m *markup, p narrate.Part, limit int) (rest int) {
	if len(p.Value) == 0 && p.Text == "" {
		return 0
	}
	value := p.Value
	if len(value) == 0 {
		value = jsonv.Encode(p.Text)
	}
	value = r.show(value, p.To)
	text, class := cmp.Or(jsonv.Text(value), `""`), "r-text"
	if jsonv.Type(value) != "string" {
		if class += " r-code"; len(text) > oneLine {
			text = escape.JSON([]byte(text))
		}
	}
	if p.Label != "" {
		m.add(`<p class="r-label">%s</p>`, Line(p.Label))
	}
	says := ""
	if p.To != nil {
		says = p.To.Says(text)
	}
	if rest = len(text) - limit; rest > 0 {
		text = strings.ToValidUTF8(text[:limit], "")
	}
	// A box that scrolls must take the focus, or a keyboard cannot read it.
	if len(text) > scrolls || strings.Count(text, "\n") > scrolls/40 {
		m.add(`<div class="%s" tabindex="0">`, class)
	} else {
		m.add(`<div class="%s">`, class)
	}
	for start, end := placeholder.Next(text); start >= 0; start, end = placeholder.Next(text) {
		m.block(text[:start])
		m.add(`<span class="r-masked">%s</span>`, text[start:end])
		text = text[end:]
	}
	m.block(text)
	if m.add(`</div>`); says != "" {
		m.add(`<p class="r-label r-got">%s</p>`, says)
	}
	return rest
}
