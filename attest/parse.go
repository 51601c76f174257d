package attest

import (
	"bufio"
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/transform"
)

// parsed is a capsule as read, not yet verified. Wrong shapes are kept with the
// record they concern, so that Open can name the first bad one.
type parsed struct {
	Capsule
	recordFault   *RecordError     // Records stops before this one
	contentFaults map[string]error // by digest
	fault         error            // anywhere else
}

// parse fails only with ErrUnreadable.
func parse(r io.Reader) (*parsed, error) {
	if tooLarge(r) {
		return nil, errTooLarge
	}
	limited := &io.LimitedReader{R: r, N: maxBytes + 1}
	text := transform.NewReader(bufio.NewReaderSize(limited, 64<<10), textDecoder())
	// The scanner finds duplicates itself: they fail a capsule, where the
	// decoder's error would make it unreadable.
	s := &scanner{dec: jsontext.NewDecoder(text, jsontext.AllowDuplicateNames(true))}
	if s.dec.PeekKind() == '[' {
		return nil, errNotCapsule
	}
	c := s.capsule()
	if s.err == nil {
		if _, err := s.dec.ReadToken(); err == nil {
			s.stop(unreadable("more JSON follows the first value"))
		} else if !errors.Is(err, io.EOF) {
			s.stop(readError(err))
		}
	}
	switch {
	case limited.N == 0:
		return nil, errTooLarge
	case s.err != nil:
		return nil, s.err
	case c.Format == "":
		return nil, errNotCapsule
	}
	c.fault = s.fault
	return c, nil
}

var errNotCapsule = unreadable(`not a capsule: want a JSON object with "format": %q`, Format)

func (s *scanner) capsule() *parsed {
	c := &parsed{contentFaults: map[string]error{}}
	for key := range s.fields("capsule", 2, "format", "records", "contents", "values", "proof", "head") {
		switch key {
		case "format":
			if c.Format = s.text(key); c.Format == "" {
				s.stop(errNotCapsule)
			} else if c.Format != Format {
				s.stop(unreadable("unknown format %.40q: this version reads %q, and a later one may read more", c.Format, Format))
			}
		case "records":
			s.records(c)
		case "contents":
			c.Contents = s.contents(key, "content", func(digest string, fault error) { c.contentFaults[digest] = fault })
		case "values":
			c.Values = s.contents(key, "value", func(name string, fault error) { s.reject("value %.60q: %w", name, fault) })
		case "proof":
			c.Proof = s.proof()
		case "head":
			c.Head = s.head()
		}
	}
	return c
}

func (s *scanner) records(c *parsed) {
	for i := range s.elements("records") {
		if c.recordFault != nil {
			s.skip()
			continue
		}
		var r Record
		if fault := s.scoped(func() { r = s.record() }); fault != nil {
			c.recordFault = badRecord(i, "%v", fault)
			continue
		}
		c.Records = append(c.Records, r)
	}
}

func (s *scanner) record() (r Record) {
	for key := range s.fields("record", 5, "run", "seq", "time", "kind", "content", "labels", "prev", "key", "sig") {
		switch key {
		case "run":
			r.Run = s.filledText(key)
		case "seq":
			r.Seq = s.integer(key)
		case "time":
			r.Time = s.filledText(key)
		case "kind":
			r.Kind = s.filledText(key)
		case "content":
			r.Content = s.filledText(key)
		case "labels":
			r.Labels = s.labels()
		case "prev":
			r.Prev = s.filledText(key)
		case "key":
			r.Key = s.filledText(key)
		case "sig":
			r.Sig = s.filledText(key)
		}
	}
	return r
}

func (s *scanner) labels() map[string]string {
	labels := map[string]string{}
	for name := range s.members("labels") {
		if _, ok := labels[name]; ok {
			s.reject("duplicate label %.40q", name)
		}
		labels[name] = s.text(name)
	}
	return labels
}

// contents reads a map of Content, and reports each entry of the wrong shape.
func (s *scanner) contents(name, entry string, report func(key string, fault error)) map[string]Content {
	contents := map[string]Content{}
	for key := range s.members(name) {
		var c Content
		fault := s.scoped(func() { c = s.content(entry) })
		if _, ok := contents[key]; ok {
			fault = fmt.Errorf("duplicate %s", entry)
		}
		if fault != nil {
			report(key, fault)
		}
		contents[key] = c
	}
	return contents
}

func (s *scanner) content(name string) (c Content) {
	for key := range s.fields(name, 2, "salt", "data") {
		if key == "salt" {
			c.Salt = s.text(key)
		} else {
			c.Data = s.text(key)
		}
	}
	return c
}

func (s *scanner) proof() *Proof {
	p := &Proof{}
	for key := range s.fields("proof", 2, "index", "checkpoint", "hashes") {
		switch key {
		case "index":
			p.Index = s.integer(key)
		case "checkpoint":
			p.Checkpoint = s.filledText(key)
		case "hashes":
			for range s.elements(key) {
				p.Hashes = append(p.Hashes, s.filledText("hash"))
			}
		}
	}
	return p
}

func (s *scanner) head() *SignedHead {
	h := &SignedHead{}
	for key := range s.fields("head", 3, "seq", "key", "sig") {
		switch key {
		case "seq":
			h.Seq = s.integer(key)
		case "key":
			h.Key = s.filledText(key)
		case "sig":
			h.Sig = s.filledText(key)
		}
	}
	return h
}
