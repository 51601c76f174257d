package attest

import (
	"bufio"
	"errors"
	"io"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/transform"
)

// parsed is a capsule as read, not yet verified. Wrong shapes are kept with the
// record they concern, so that Open can name the first bad one.
type parsed struct {
	Capsule
	digests       map[string]string // of all the values, where Values has only some
	recordFault   *RecordError      // Records stops before this one
	contentFaults map[string]error  // by digest
	fault         error             // anywhere else
}

// parse fails only with ErrUnreadable.
func parse(r io.Reader, keep func(string, Content) bool) (*parsed, error) {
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
	c := s.capsule(keep)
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

func (s *scanner) capsule(keep func(string, Content) bool) *parsed {
	c := &parsed{contentFaults: map[string]error{}, digests: map[string]string{}}
	c.Contents, c.Values = map[string]Content{}, map[string]Content{}
	content := func(digest string, content Content, fault error) {
		if _, ok := c.Contents[digest]; ok {
			fault = errors.New("duplicate content")
		}
		if c.Contents[digest] = content; fault != nil {
			c.contentFaults[digest] = fault
		}
	}
	value := func(name string, value Content, fault error) {
		if c.digests[name] != "" {
			fault = errors.New("duplicate value")
		}
		if c.digests[name] = value.Digest(); fault != nil {
			s.reject("value %.60q: %w", name, fault)
		} else if keep(name, value) {
			c.Values[name] = value
		}
	}
	s.object("capsule", 2,
		into("format", &c.Format, s.format),
		field{"records", func() { s.records(c) }},
		field{"contents", func() { s.contents("contents", "content", content) }},
		field{"values", func() { s.contents("values", "value", value) }},
		into("proof", &c.Proof, s.proof),
		into("head", &c.Head, s.head))
	return c
}

func (s *scanner) format(name string) string {
	format := s.text(name)
	if format == "" {
		s.stop(errNotCapsule)
	} else if format != Format {
		s.stop(unreadable("unknown format %.40q: this version reads %q, and a later one may read more", format, Format))
	}
	return format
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
	s.object("record", 5,
		into("run", &r.Run, s.filledText),
		into("seq", &r.Seq, s.integer),
		into("time", &r.Time, s.filledText),
		into("kind", &r.Kind, s.filledText),
		into("content", &r.Content, s.filledText),
		into("labels", &r.Labels, s.labels),
		into("prev", &r.Prev, s.filledText),
		into("key", &r.Key, s.filledText),
		into("sig", &r.Sig, s.filledText))
	return r
}

func (s *scanner) labels(key string) map[string]string {
	labels := map[string]string{}
	for name := range s.members(key) {
		if _, ok := labels[name]; ok {
			s.reject("duplicate label %.40q", name)
		}
		labels[name] = s.text(name)
	}
	return labels
}

// contents reads a map of Content, and passes on each entry with what is wrong with its shape.
func (s *scanner) contents(name, entry string, take func(key string, c Content, fault error)) {
	for key := range s.members(name) {
		var c Content
		fault := s.scoped(func() { s.object(entry, 2, into("salt", &c.Salt, s.text), into("data", &c.Data, s.text)) })
		take(key, c, fault)
	}
}

func (s *scanner) proof(name string) *Proof {
	p := &Proof{}
	s.object(name, 2, into("index", &p.Index, s.integer), into("checkpoint", &p.Checkpoint, s.filledText), into("hashes", &p.Hashes, s.hashes))
	return p
}

func (s *scanner) hashes(name string) (hashes []string) {
	for range s.elements(name) {
		hashes = append(hashes, s.filledText("hash"))
	}
	return hashes
}

func (s *scanner) head(name string) *SignedHead {
	h := &SignedHead{}
	s.object(name, 3, into("seq", &h.Seq, s.integer), into("key", &h.Key, s.filledText), into("sig", &h.Sig, s.filledText))
	return h
}
