package main

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"regexp"
	"time"

	"github.com/paraph-go/paraph/internal/core/narrate"
	"github.com/paraph-go/paraph/internal/edge/mask"
	"github.com/paraph-go/paraph/internal/ground/escape"
	"github.com/paraph-go/paraph/internal/ground/textfile"
	"github.com/paraph-go/paraph/internal/service/audit"
	"github.com/paraph-go/paraph/internal/web/report"
)

var (
	//go:embed page.html
	pageSource string
	//go:embed page.css
	pageCSS string
)

type page struct {
	*summary
	CSS template.CSS
	// Policy lets the page use its own style sheet, and nothing else.
	Policy    string
	Report    *report.Run
	Unshown   string
	Disclosed bool
	// Digest is the capsule's SHA-256, if it could be read.
	Digest, Checked string
}

// pageMark ends every page, of any release.
const pageMark = "<footer>Written by Paraph's <code>verify</code>."

// claimPage empties an earlier page at --html, and refuses any other file.
func (o *options) claimPage() error {
	if o.html == "" {
		return nil
	}
	out, err := textfile.Claim(o.html, func(old io.Reader) error {
		if marked, _ := regexp.MatchReader(`^<!doctype html>(?s:.*)`+regexp.QuoteMeta(pageMark), bufio.NewReader(old)); !marked {
			return fmt.Errorf("%s stays as it is, since it is no page that verify wrote; give another name, or remove the file first", o.html)
		}
		return nil
	})
	if err == nil {
		err = out.Clear()
	}
	if err != nil {
		return fmt.Errorf("--html: %w", err)
	}
	o.page = &out
	return nil
}

func (o *options) writeNoVerdict(why error) error {
	return o.writePage(&summary{Headline: "No verdict", Meaning: "Nothing was established: " + escape.Line(why.Error())}, &audit.Finding{})
}

// writePage shows a run only if a trusted key signed it.
func (o *options) writePage(s *summary, f *audit.Finding) error {
	if o.page == nil {
		return nil
	}
	css := pageCSS + report.CSS
	sum := sha256.Sum256([]byte(css))
	p := page{
		summary: s, CSS: template.CSS(css), Disclosed: len(f.Disclosed) > 0,
		Digest: o.digest, Checked: time.Now().UTC().Format(time.RFC3339),
		Policy: "default-src 'none'; base-uri 'none'; form-action 'none'; style-src 'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'",
	}
	if f.Evidence != nil {
		values := mask.Disclosed(f.Evidence.Values)
		if account, err := narrate.AccountOf(f.Evidence); err != nil {
			p.Unshown = escape.Line(err.Error())
		} else {
			p.Report = report.New(account, report.Options{Show: values.Show})
		}
	}
	var html bytes.Buffer
	err := template.Must(template.New("page").Parse(pageSource)).Execute(&html, p)
	if err == nil {
		err = o.page.Write(&html, p.Disclosed)
	}
	if err != nil {
		return fmt.Errorf("cannot write the page: %w", err)
	}
	return nil
}
